#include "ucc.h"

#define PERIOD ${$period}e-6 /* seconds between increases */
#define STEP ${200 * $period}.0 /* bytes added to the window in each period */

struct context {
    ucc_time grown; /* when the window last grew */
};

UCC_ALGORITHM(6, struct context, UCC_RTT | UCC_TIMER, "grows by a timer, shrinks by delay");

void ucc_init(enum ucc_event event, void *context, const struct ucc_input *in, uint8_t algo_id) {
    struct context *qp = context;

    qp->grown = in->now;
    ucc_set_window(in->bdp / 4);
    ucc_set_timer(0, PERIOD);
    ucc_probe();
}

void ucc_handle(enum ucc_event event, void *context, const struct ucc_input *in, uint8_t algo_id) {
    struct context *qp = context;

    if (event == UCC_TIMER) {
        ucc_set_window(in->window + STEP);
        qp->grown = in->now;
        ucc_set_timer(0, PERIOD);
    } else if (event == UCC_RTT) {
        double queued = (in->rtt - in->base_rtt) / in->rtt; /* share of the window that waits */
        ucc_set_window(fmax(in->window * (1 - queued / 10), in->mtu));
        ucc_probe();
    }
}
