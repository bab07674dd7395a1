def init(qp):
    qp.window = qp.bdp
    qp.probe()

def on_rtt(qp, probe):
    scale = (qp.base_rtt + time("$target")) / probe.rtt
    qp.window = min(max(qp.window * scale, qp.mtu), 2 * qp.bdp)
    qp.probe()
