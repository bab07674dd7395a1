#include "ucc.h"

struct context {
    ucc_time grown;
};

UCC_ALGORITHM(6, struct context, UCC_RTT, "a fixed window");

void ucc_init(enum ucc_event event, void *context, const struct ucc_input *in, uint8_t algo_id) {
    ucc_set_window(in->bdp);
}

void ucc_handle(enum ucc_event event, void *context, const struct ucc_input *in, uint8_t algo_id) {}
