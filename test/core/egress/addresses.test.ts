import fc from "fast-check";
import { expect, test } from "vitest";
import { dialable } from "../../../src/core/egress/addresses.ts";
import { authorityOf, parseEndpoint, parseHostRule, rulesFor } from "../../../src/core/config/hosts.ts";

const api = { host: "api.example.com", port: 443 };
const mayDial = (address, listed = []) => Array.isArray(dialable([address], api, [api.host, ...listed]));

test.each([
  ["a metadata server", "169.254.169.254 fd00:ec2::254 100.100.100.200 168.63.129.16 192.0.0.192"],
  ["private IPv4", "127.0.0.1 0.0.0.0 10.0.0.1 172.31.255.255 192.168.1.1 198.18.0.1 224.0.0.1 255.255.255.255"],
  ["private IPv6", ":: ::1 fe80::1 fec0::1 fc00::1 ff02::1"],
  ["IPv4 inside IPv6", "::ffff:169.254.169.254 ::a9fe:a9fe 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe:: 2001::1"],
  ["an odd notation", "2852039166 0xa9fea9fe 0251.0376.0251.0376 127.1 nonsense"],
])("a listed name may not lead to %s", (_, addresses) => {
  expect(addresses.split(" ").filter((address) => mayDial(address))).toEqual([]);
});

test.each(["8.8.8.8", "172.32.0.1", "199.36.153.8", "2607:f8b0:4004::5f"])("%s is public", (address) => {
  expect(mayDial(address)).toBe(true);
});

test("a private address is dialled if it is listed for that port", () => {
  expect(mayDial("10.0.0.2", ["10.0.0.2"])).toBe(true);
  expect(mayDial("::ffff:10.0.0.2", ["10.0.0.2:443"])).toBe(true);
  expect(mayDial("10.0.0.2", ["10.0.0.2:8443", "10.0.0.3"])).toBe(false);
});

test("of a name's addresses, only the allowed ones are dialled", () => {
  expect(dialable(["10.0.0.1", "8.8.8.8"], api, [])).toEqual(["8.8.8.8"]);
});

test("no notation makes a private address public", () => {
  const byte = fc.nat(255);
  const network = fc.constantFrom([10, 1], [127, 0], [169, 254], [172, 16], [192, 168], [100, 64]);
  fc.assert(
    fc.property(network, byte, byte, ([a, b], c, d) => {
      const number = ((a * 256 + b) * 256 + c) * 256 + d;
      const dotted = [a, b, c, d].join(".");
      const octal = [a, b, c, d].map((part) => `0${part.toString(8)}`).join(".");
      for (const form of [dotted, octal, `${number}`, `0x${number.toString(16)}`, `[::ffff:${dotted}]`]) {
        expect(parseEndpoint(form, 443)).toEqual({ host: dotted, port: 443 });
        expect(mayDial(form.replace(/[[\]]/g, ""))).toBe(false);
      }
    }),
  );
});

test.each([
  { entry: "API.example.com.", authority: "api.example.com:443", want: true },
  { entry: "api.example.com", authority: "api.example.com:22", want: false },
  { entry: "api.example.com", authority: "api.example.com.evil.test", want: false },
  { entry: "*.example.com", authority: "a.b.example.com", want: true },
  { entry: "*.example.com", authority: "example.com", want: false },
  { entry: "*.example.com", authority: "evilexample.com", want: false },
  { entry: "[fd00::1]:8443", authority: "[FD00:0::1]:8443", want: true },
])("$entry covers $authority: $want", ({ entry, authority, want }) => {
  expect(rulesFor([entry], parseEndpoint(authority, 443)).length > 0).toBe(want);
});

test.each([
  "",
  "*",
  "*.1",
  "*.0.0.1",
  "https://a.test",
  "a.test/x",
  "a@b.test",
  "a.test:0",
  "a.test:65536",
  "[a.test]",
  "::1",
])("%j is no host", (entry) => expect(parseHostRule(entry)).toBeUndefined());

test("an endpoint's spelling reads back as itself", () => {
  const host = fc.oneof(
    fc.domain(),
    fc.ipV4Extended(),
    fc.ipV6().map((address) => `[${address}]`),
  );
  fc.assert(
    fc.property(host, fc.integer({ min: 1, max: 65_535 }), (name, port) => {
      const endpoint = parseEndpoint(`${name}:${port}`, 443);
      expect(parseEndpoint(authorityOf(endpoint), 443)).toEqual(endpoint);
    }),
  );
});
