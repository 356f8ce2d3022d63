import { expect, test } from "vitest";
import { operatorSchema } from "../../../src/clouds/index.ts";
import { parseEndpoint } from "../../../src/core/config/hosts.ts";
import { secretsOf } from "../../../src/core/egress/grant.ts";
import { checkOutboundProxy, isBypassed, outboundProxy } from "../../../src/core/egress/outbound.ts";

test.each([
  [{ HTTPS_PROXY: "proxy.test:3128" }, "http://proxy.test:3128/"],
  [{ HTTPS_PROXY: "http://a.test", https_proxy: "https://b.test/" }, "https://b.test/"],
  [{ HTTPS_PROXY: "", HTTP_PROXY: "http://a.test" }, undefined],
])("%o names the proxy %s", (env, want) => {
  expect(outboundProxy(env)?.url.href).toBe(want);
  expect(() => checkOutboundProxy(env)).not.toThrow();
});

test.each([
  "socks5://me:canary@a.test",
  "http://me:canary%@a.test",
  "http://me:12/canary@a.test",
  "http://me:canary#@a.test",
])("%s is refused, and not repeated", (HTTPS_PROXY) => {
  expect(() => checkOutboundProxy({ HTTPS_PROXY })).toThrow(
    /^(?!.*canary).*is not the address of an HTTP or HTTPS proxy/,
  );
});

test.each([
  ["a.test", "a.test", true],
  ["a.test", "x.a.test", true],
  ["a.test", "ba.test", false],
  ["b.test, .A.test", "x.a.test:8443", true],
  ["*.a.test", "x.a.test", true],
  ["a.test:8443", "a.test", false],
  ["a.test:8443", "a.test:8443", true],
  ["*", "a.test", true],
  ["10.0.0.0/8", "10.2.3.4", true],
  ["10.0.0.0/8", "11.2.3.4", false],
  ["10.0.0.0/8", "[fd00::2]", false],
  ["fd00::2", "[fd00::2]", true],
  [",", "a.test", false],
])("NO_PROXY=%s covers %s: %s", (NO_PROXY, host, want) => {
  expect(isBypassed(outboundProxy({ HTTPS_PROXY: "p.test", NO_PROXY }), parseEndpoint(host, 443))).toBe(want);
});

test("the proxy's password is masked in each of its forms", () => {
  const secrets = secretsOf(operatorSchema.parse({}), { HTTPS_PROXY: "http://me:p%40ss@p.test" }, []);
  expect(secrets).toEqual(["p%40ss", "p@ss", btoa("me:p@ss")]);
});
