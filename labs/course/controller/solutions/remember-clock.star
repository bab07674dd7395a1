# Each queue pair has its own copy of state. Read and write it as qp.last_cut.
state = {
    "last_cut": time(0),  # when the window was last cut
}

def init(qp):
    qp.window = qp.bdp

def on_ack(qp, ack):
    # ack.sent_at is when the packet was sent, and qp.now is the time now.
    if not ack.ecn:
        qp.window += ack.bytes * qp.mtu / qp.window  # a packet in each round trip
    elif qp.now - qp.last_cut > ack.rtt:
        qp.last_cut = qp.now
        qp.window = max(0.8 * qp.window, qp.mtu)
        qp.label("cut")
