state = {"last_cut": time(0)}

def init(qp):
    qp.window = size("38KB")

def on_ack(qp, ack):
    qp.last_cut = qp.now
