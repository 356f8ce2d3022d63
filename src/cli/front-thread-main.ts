import { enableCompileCache, flushCompileCache } from "node:module";

// Each thread sets this for itself, before anything else loads.
enableCompileCache();

(await import("../adapters/outbound.ts")).useOutboundProxy();
const { serveFront } = await import("./front-services.ts");
await serveFront();
flushCompileCache();
