import type { ChildProcess } from "node:child_process";
import type { Message, Operations, Request } from "./inside/operations.ts";
import type { OutputListener } from "./inside/step.ts";

export type OperationCaller = <Name extends keyof Operations>(
  name: Name,
  ...args: Parameters<Operations[Name]>
) => Promise<Awaited<ReturnType<Operations[Name]>>>;

export class DiskFull extends Error {}

/** Calls the forwarder's operations. Once `ended` gives its last words, every call rejects with them. */
export function openChannel(
  forwarder: ChildProcess,
  ended: Promise<string>,
  onOutput: OutputListener,
): OperationCaller {
  const waiting = new Map<number, PromiseWithResolvers<unknown>>();
  let lastId = 0;
  let death: Error | undefined;

  void ended.then((lastWords) => {
    death = new Error(lastWords);
    for (const call of waiting.values()) call.reject(death);
  });

  forwarder.on("message", (message: Message) => {
    if ("output" in message) return onOutput(...message.output);
    const call = waiting.get(message.id);
    waiting.delete(message.id);
    if ("error" in message) call?.reject(message.isDiskFull ? new DiskFull(message.error) : new Error(message.error));
    else call?.resolve(message.result);
  });

  return <Name extends keyof Operations>(name: Name, ...args: Parameters<Operations[Name]>) => {
    if (death) return Promise.reject(death);
    const request: Request = { id: ++lastId, name, args };
    const call = Promise.withResolvers<unknown>();
    waiting.set(request.id, call);
    // Sending fails only when the forwarder is gone, and `ended` says why.
    forwarder.send(request, () => undefined);
    return call.promise as Promise<Awaited<ReturnType<Operations[Name]>>>;
  };
}
