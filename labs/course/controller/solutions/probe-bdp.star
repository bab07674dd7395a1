def init(qp):
    qp.window = qp.bdp
