/* ucc.h: the interface between a fabriclab NIC and a user's congestion control.
 *
 * Rates are in bits per second, times in seconds and sizes in bytes.
 * The compiler always uses the copy inside fabriclab; this one is for your editor. */
#ifndef UCC_H
#define UCC_H

typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;
typedef __SIZE_TYPE__ size_t;
typedef __UINTPTR_TYPE__ uintptr_t;
#define bool _Bool
#define true 1
#define false 0
#define NULL ((void *)0)
#define NAN __builtin_nan("")
#define INFINITY __builtin_inf()

/* A parameter or a field of the context with one of these types is shown with its unit. */
typedef double ucc_rate;
typedef double ucc_time;
typedef double ucc_size;

/* The events. Each algorithm gets the first two, and asks for the others. */
enum ucc_event {
    UCC_INIT = 1,    /* the queue pair starts, or takes up this firmware */
    UCC_PARAMS = 2,  /* a parameter, a word or the route may have changed */
    UCC_SENT = 4,    /* a data packet has left */
    UCC_ACK = 8,     /* an acknowledgement */
    UCC_CNP = 16,    /* a congestion notification packet */
    UCC_RTT = 32,    /* the reply to ucc_probe() */
    UCC_LOSS = 64,   /* a NAK, an inferred loss or a timeout */
    UCC_TIMER = 128, /* a timer set by ucc_set_timer() */
    UCC_SEND = 256,  /* a data packet is about to leave: choose its path */
    UCC_TELEMETRY = 1 << 16, /* not an event: ask for it to have hops filled in */
};

/* What one switch port wrote into a packet. */
struct ucc_hop {
    ucc_time time;
    ucc_rate rate;
    int64_t sent;  /* by the port, before this packet */
    int64_t queue; /* left waiting behind it */
    int64_t port;  /* tells the ports of a fabric apart */
};

/* The event, and the queue pair as it was when the event came. */
struct ucc_input {
    ucc_time now;
    ucc_time rtt;      /* ACK, RTT, LOSS: of the packet answered */
    ucc_time sent_at;  /* ACK, LOSS: when that packet left */
    ucc_rate rate;
    ucc_size window;   /* 0 is no limit */
    double random;     /* a fresh number, from 0 up to 1 */
    int64_t bytes;     /* payload sent, newly acknowledged, or lost */
    int64_t marked;    /* ACK: the part of bytes that met an ECN mark */
    int64_t sent, acked, in_flight; /* the queue pair's payload so far */
    uint32_t ecn;      /* the packet answered was marked */
    uint32_t timeout;  /* LOSS: the retransmit timer found it */
    uint32_t trimmed;  /* LOSS: a switch cut the packet to its header */
    uint32_t path;     /* of the packet answered; SEND: the NIC's own choice */
    uint32_t timer;    /* TIMER: which one */
    uint32_t hop_count;

    ucc_rate line_rate, bottleneck_rate;
    ucc_time base_rtt;    /* of this route, through empty queues */
    ucc_time network_rtt; /* the longest base_rtt in the fabric */
    ucc_time cnp_interval;
    int64_t bdp, mtu, header;
    uint32_t switches, trimming;
    uint32_t param[8]; /* the parameter words */

    struct ucc_hop hops[16];
};

/* The two entry points, which you define. context is the queue pair's own
 * struct, all zero before ucc_init. */
__attribute__((export_name("ucc_init")))
void ucc_init(enum ucc_event event, void *context, const struct ucc_input *in, uint8_t algo_id);
__attribute__((export_name("ucc_handle")))
void ucc_handle(enum ucc_event event, void *context, const struct ucc_input *in, uint8_t algo_id);

/* Declares an algorithm: its algo_id as a decimal number, the type of its
 * context, the events that it wants, and a line about it. A file may have several. */
#define UCC_ALGORITHM(id, type, events, summary) UCC_ALGORITHM_(id, type, events, summary)

/* Declares a global that the NIC keeps equal to a setting of the scenario. The
 * type is double, ucc_rate, ucc_time or ucc_size. */
#define UCC_PARAM(type, name, value, help) \
    UCC_EXPORT_ type name; \
    UCC_EXPORT_ const struct ucc_param_ ucc_param_##name = {value, &name, help, UCC_KIND_##type, __COUNTER__}

/* The field of a parameter word that starts at bit low. */
#define UCC_BITS(word, low, bits) ((uint32_t)((word) >> (low) & (((uint64_t)1 << (bits)) - 1)))

/* What a handler can ask for. The NIC acts when the handler returns. */
#define ucc_set_rate(bits_per_second) UCC_ASK_(0, bits_per_second)
#define ucc_set_window(bytes) UCC_ASK_(1, bytes)
#define ucc_set_path(path) UCC_ASK_(2, path) /* only during UCC_SEND; 0 to 65535 */
#define ucc_set_timer(timer, seconds) UCC_ASK_(UCC_TIMER_(timer), seconds) /* timer 0 to 3; fires once */
#define ucc_stop_timer(timer) ((void)(ucc_mailbox.asked &= ~(1u << UCC_TIMER_(timer)), ucc_mailbox.asked |= 256u << UCC_TIMER_(timer)))
#define ucc_probe() ((void)(ucc_mailbox.asked |= 8))
#define ucc_label(text) ((void)(ucc_mailbox.label = (text))) /* names this step on the charts */

#define UCC_IMPORT_(name) __attribute__((import_module("nic"), import_name(name)))

/* Prints one line, with printf's %d, %u, %x, %lld, %f, %g, %e and %s. */
UCC_IMPORT_("print") __attribute__((format(printf, 1, 2))) void ucc_print(const char *format, ...);

UCC_IMPORT_("pow") double pow(double x, double y);
UCC_IMPORT_("exp") double exp(double x);
UCC_IMPORT_("log") double log(double x);
#define sqrt __builtin_sqrt
#define fabs __builtin_fabs
#define floor __builtin_floor
#define ceil __builtin_ceil
static inline double fmin(double a, double b) { return b < a ? b : a; }
static inline double fmax(double a, double b) { return b > a ? b : a; }
void *memcpy(void *to, const void *from, size_t n);
void *memmove(void *to, const void *from, size_t n);
void *memset(void *to, int byte, size_t n);

/* The rest is how the macros talk to the NIC. */

#define UCC_EXPORT_ __attribute__((used, visibility("default")))
#define UCC_KIND_double 0
#define UCC_KIND_ucc_rate 1
#define UCC_KIND_ucc_time 2
#define UCC_KIND_ucc_size 3

struct ucc_param_ { double value; double *variable; const char *help; uint32_t kind, order; };
struct ucc_algorithm_ { uint32_t format, events, size; const char *summary; uint32_t order; };

#define UCC_ALGORITHM_(id, type, events, summary) \
    _Static_assert(sizeof(type) <= sizeof ucc_mailbox.context, "a context holds at most 4096 bytes"); \
    UCC_EXPORT_ type *const ucc_context_##id = 0; \
    UCC_EXPORT_ const struct ucc_algorithm_ ucc_algorithm_##id = {1, events, sizeof(type), summary, __COUNTER__}

struct ucc_mailbox_ {
    uint32_t asked;
    const char *label;
    struct ucc_request_ { double value; const char *file; uint32_t line; } requests[8];
    struct ucc_input input;
    uint64_t context[512];
};
UCC_EXPORT_ __attribute__((weak)) struct ucc_mailbox_ ucc_mailbox;

UCC_IMPORT_("fault") _Noreturn void ucc_fault_(uint32_t why);

#define UCC_TIMER_(timer) ((uint32_t)(timer) < 4 ? 4 + (uint32_t)(timer) : (ucc_fault_(3), 0u))
#define UCC_ASK_(what, x) ({ \
    double ucc_value_ = (x); \
    uint32_t ucc_what_ = (what); \
    ucc_mailbox.requests[ucc_what_] = (struct ucc_request_){ucc_value_, __FILE__, __LINE__}; \
    (void)(ucc_mailbox.asked |= 1u << ucc_what_); \
})

#endif
