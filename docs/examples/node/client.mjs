// @ts-check
// Predicts with a key, and sends the label later. Run "npm install", and then "node client.mjs [ADDRESS]".
import { decode, encode } from "@msgpack/msgpack";
import process from "node:process";
import { Request } from "zeromq";

const socket = new Request({ receiveTimeout: 30_000, linger: 0 });
socket.connect(process.argv[2] ?? "tcp://127.0.0.1:7410");

/**
 * @param {string} op
 * @param {Record<string, unknown>} fields
 * @returns {Promise<Record<string, any>>}
 */
async function call(op, fields) {
  await socket.send(encode({ op, model: "orders", ...fields }));
  const [frame] = await socket.receive();
  const reply = /** @type {Record<string, any>} */ (decode(frame));
  if (!reply.ok) {
    throw new Error(`${reply.error.code}: ${reply.error.message}`);
  }
  return reply;
}

const roles = { "user.zip": "category", note: "text" };
await call("create", { classes: ["fine", "fraud"], roles });

// A Date gives its hour, weekday and month in UTC, an object is flattened, and null or undefined is absent.
const night = { at: new Date("2024-03-02T03:10Z"), user: { zip: 90210, age: null }, total: 900, note: "gift cards" };
const noon = { at: new Date("2024-03-04T12:30Z"), user: { zip: 10001, age: 41 }, total: 25, note: undefined };

// An object's keys are always names, so features that are numbered go in two lists.
const examples = [
  { x: night, indices: [7], values: [0.5], y: "fraud" },
  { x: noon, y: "fine" },
];
await call("learn", { examples: Array(10).fill(examples).flat() });

const asked = await call("predict", { key: "order-81", x: { ...night, at: new Date("2024-06-11T03:45Z") } });
const told = await call("label", { key: "order-81", y: "fraud" });
process.stdout.write(`${asked.labels[0]}, and its label was ${told.outcomes[0]}\n`);
socket.close();
