// Preloaded with `node --require`, so that other people's test servers listen on loopback alone.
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
  return Reflect.apply(listen, this, args);
};
