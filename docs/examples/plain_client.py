import msgpack
import zmq

context = zmq.Context()
rpc, push, sub = (context.socket(kind) for kind in (zmq.REQ, zmq.PUSH, zmq.SUB))
rpc.connect("tcp://127.0.0.1:7410")
push.connect("tcp://127.0.0.1:7411")
sub.connect("tcp://127.0.0.1:7412")
sub.subscribe(b"snapshot/default/")

for _ in range(50):
    push.send(msgpack.packb({"x": [2.0, 1.0], "y": 1}))
    push.send(msgpack.packb({"x": {0: -1.0, 7: 0.5}, "y": -1}))

while (snapshot := msgpack.unpackb(sub.recv_multipart()[1]))["examples"] < 100:
    pass
print("published after", snapshot["examples"], "examples")

rpc.send(msgpack.packb({"op": "predict", "x": [1.5, 0.5]}))
print("predicted", msgpack.unpackb(rpc.recv())["labels"])
