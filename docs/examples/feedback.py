import os

import msgpack
import zmq

rpc = zmq.Context().socket(zmq.REQ)
rpc.connect(os.environ.get("PERCEPT_ADDRESS", "tcp://127.0.0.1:7410"))
mail = {"model": "mail", "x": {"sender": "new.example", "links": 3}, "text": "Claim a free prize"}

rpc.send(msgpack.packb({"op": "predict", **mail}))
reply = msgpack.unpackb(rpc.recv())
print(reply["labels"][0], round(reply["probabilities"][0], 2))

rpc.send(msgpack.packb({"op": "learn", "y": "spam", **mail}))
print("learned", msgpack.unpackb(rpc.recv())["learned"])
