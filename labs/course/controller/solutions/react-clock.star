def init(qp):
    on_timer(qp)

def on_timer(qp):
    qp.rate = qp.line_rate / (2 if qp.now < 1.5e-3 else 4.1)
    qp.set_timer(50e-6)
