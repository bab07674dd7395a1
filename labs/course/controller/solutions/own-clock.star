def init(qp):
    qp.window = 10 * qp.mtu
    qp.probe()

def on_rtt(qp, probe):
    qp.window = qp.bdp if qp.now < 1e-3 else 10 * qp.mtu
    qp.probe()
