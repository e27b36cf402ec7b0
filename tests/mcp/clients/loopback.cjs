// Preloaded with `node --require`, so that other people's test servers listen on loopback alone.
const dns = process.getBuiltinModule("node:dns");
const { Server } = process.getBuiltinModule("node:net");

const LOOPBACK = "127.0.0.1";
const listen = Server.prototype.listen;

/** @this {InstanceType<typeof Server>} @param {unknown[]} args */
Server.prototype.listen = function (...args) {
  const [first] = args;
  const callbacks = args.filter((arg) => typeof arg === "function");
  if (typeof first === "object" && first !== null) {
    args = "port" in first ? [{ ...first, host: LOOPBACK }, ...callbacks] : args;
  } else if (typeof first !== "string" || /^\d+$/.test(first)) {
    args = [typeof first === "function" ? 0 : (first ?? 0), LOOPBACK, ...callbacks];
  }
  // With a host, Node.js looks it up and binds later, but callers ask for the port at once.
  const { lookup } = dns;
  /** @type {(host: string, options: unknown, done: (error: null, all: object[]) => void) => void} */
  const atOnce = (_host, _options, done) => done(null, [{ address: LOOPBACK, family: 4 }]);
  Object.assign(dns, { lookup: atOnce });
  try {
    return Reflect.apply(listen, this, args);
  } finally {
    Object.assign(dns, { lookup });
  }
};
