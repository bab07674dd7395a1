# A fixed window, whatever the network. `fabriclab docs controllers` lists what a script can do.
params = {
    "window": size("$window"),  # payload that may be in flight
}

def init(qp):
    qp.window = params["window"]

def on_ack(qp, ack):          # ack.bytes have arrived, and the round trip took ack.rtt
    pass                      # change this
