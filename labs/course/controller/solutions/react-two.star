def init(qp):
    qp.rate = qp.line_rate / 2

def on_cnp(qp):
    qp.rate = qp.line_rate / 4.1
