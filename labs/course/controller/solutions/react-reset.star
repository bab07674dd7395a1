# The NIC calls these functions. Rates are in bits per second, times in seconds.

def init(qp):                # a queue pair starts
    qp.rate = qp.line_rate
    qp.set_timer(50e-6)

def on_timer(qp):            # its timer has run out
    qp.rate += ${$add}e9
    qp.set_timer(50e-6)

def on_cnp(qp):              # its receiver saw an ECN mark
    qp.rate = 22e9
