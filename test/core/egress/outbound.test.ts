import { expect, test } from "vitest";
import { examineOutboundProxy } from "../../../src/adapters/outbound.ts";
import { operatorSchema } from "../../../src/clouds/index.ts";
import { parseEndpoint } from "../../../src/core/config/hosts.ts";
import { secretsOf } from "../../../src/core/egress/grant.ts";
import { isBypassed, outboundProxy } from "../../../src/core/egress/outbound.ts";

test.each([
  [{ HTTPS_PROXY: "proxy.test:3128" }, "http://proxy.test:3128/"],
  [{ HTTPS_PROXY: "http://a.test", https_proxy: "https://b.test/" }, "https://b.test/"],
  [{ HTTPS_PROXY: "", HTTP_PROXY: "http://a.test" }, undefined],
])("%o names the proxy %s", (env, want) => {
  expect(outboundProxy(env)?.url.href).toBe(want);
  expect(examineOutboundProxy(env)?.state).toBe(want && "ok");
});

test.each([
  "socks5://me:canary@a.test",
  "http://me:canary%@a.test",
  "http://me:12/canary@a.test",
  "http://me:canary#@a.test",
])("%s is warned of, not repeated, and masked", (HTTPS_PROXY) => {
  const { state, text } = examineOutboundProxy({ HTTPS_PROXY });
  expect(`${state} ${text.plain}`).toMatch(/^warning (?!.*canary).*is not the address of an HTTP or HTTPS proxy/);
  expect(secretsOf(operatorSchema.parse({}), { HTTPS_PROXY }, [])).toEqual([expect.stringMatching(/^me:.*canary/)]);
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
  ["", "127.0.0.1:8443", true],
  ["", "[::1]", true],
])("NO_PROXY=%s covers %s: %s", (NO_PROXY, host, want) => {
  expect(isBypassed(outboundProxy({ HTTPS_PROXY: "p.test", NO_PROXY }), parseEndpoint(host, 443))).toBe(want);
});

test("the proxy's password is masked in each of its forms", () => {
  const secrets = secretsOf(operatorSchema.parse({}), { HTTPS_PROXY: "http://me:p%40ss@p.test" }, []);
  expect(secrets).toEqual(["p%40ss", "p@ss", btoa("me:p@ss")]);
});
