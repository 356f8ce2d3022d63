import { afterAll, expect, onTestFinished, test } from "vitest";
import { md } from "../../src/core/text/text.ts";
import { startBrowser } from "../support/browser.ts";
import { dataRoot, owners } from "../support/hcl.ts";
import { plannedRoot, startRunPages, verification } from "../support/run-pages.ts";
import { fixturePlan } from "../support/summaries.ts";
import { startWorld } from "../support/world.ts";

const [browser, pages] = await Promise.all([startBrowser(), startRunPages()]);
afterAll(() => Promise.all([browser.close(), pages.close()]));

const pool = plannedRoot(fixturePlan("dedicated-pool"));
const step = (address, state) => ({ address, action: "create", state, startedAt: Date.now() });

test("hostile text stays text, and fits a phone in the dark", async () => {
  const evil = `"'><img src=x onerror=alert(1)></style><script>alert(2)</script>\u202e${"w".repeat(200)}`;
  const zones = [{ zone: evil, running: 1, target: 1 }];
  const root = {
    ...plannedRoot(fixturePlan("hostile-markdown"), evil),
    approvers: [evil],
    timeline: { startedAt: Date.now(), resources: [step(evil, "failed")] },
    verification: verification([{ name: evil, cluster: evil, status: evil, zones, note: md`${evil}` }]),
  };
  const run = await pages.add("apply", { roots: [root, pool], outcome: evil, remarks: md`${evil}` });
  const url = `${run.url}?${new URLSearchParams({ root: evil })}`;
  const { page, problems } = await browser.open(url, { viewport: { width: 320, height: 640 }, colorScheme: "dark" });

  for (const query of ["", `&${new URLSearchParams({ q: evil })}`]) {
    await page.goto(url + query);
    expect(await page.locator("body :is(img, script, style, iframe), [style], [onerror]").count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
    const away = await page.locator("a:not([href^='?'])").evaluateAll((links) => links.map(({ href }) => href));
    expect(away).toEqual([expect.stringMatching("https://github.com/acme/infra/pull/")]);
  }
  expect(await page.getByLabel("Search").inputValue()).toBe(evil);
  expect(await page.locator("#timeline").innerText()).toContain("<script>alert(2)</script>\\u202e");
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(17, 22, 27)");
  expect(problems).toEqual([]);

  await page.evaluate(() => document.body.insertAdjacentHTML("beforeend", '<img src="/x" onerror="alert(3)">'));
  await expect.poll(() => problems.join(), { timeout: 30_000 }).toMatch(/inline event handler/);
});

test("the diff is searched and filtered by keyboard, without JavaScript", async () => {
  const run = await pages.add("plan", { roots: [pool] });
  const { page } = await browser.open(run.url, { javaScriptEnabled: false });
  await page.keyboard.press("Tab");
  await page.keyboard.press("Tab");
  await page.keyboard.type("credentialed");
  await page.keyboard.press("Tab");
  await page.keyboard.type("Add");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.waitForURL(/q=credentialed&action=create#diff$/);
  expect(await page.locator("#diff h3").allInnerTexts()).toEqual(Array(2).fill(expect.stringMatching(/is created$/)));
});

test("a live page follows an apply without moving its reader or taking what they typed", async () => {
  const attempt = {
    id: "a",
    rootName: "gcp",
    planId: pool.planId,
    approvers: [],
    serverDir: "a",
    startedAt: 0,
    endsBy: 1,
  };
  const run = await pages.add("apply", { state: "running", roots: [pool], attempt });
  const { page, problems } = await browser.open(run.url, { viewport: { width: 800, height: 400 } });
  const search = page.getByLabel("Search");
  await search.fill("half a wo");
  const { y } = await search.boundingBox();

  const timeline = { startedAt: Date.now(), resources: [step("x_y.a", "done"), step("x_y.b", "running")] };
  await run.update({ state: "running", progress: timeline });
  await page.getByText("1 done, 1 running").waitFor();
  await run.update({
    attempt: null,
    outcome: "verified",
    roots: [{ ...pool, timeline, verification: verification([]) }],
  });
  await page.getByText("No drift").waitFor();

  expect(Math.abs((await search.boundingBox()).y - y)).toBeLessThan(2);
  expect(await page.evaluate(() => document.activeElement.value)).toBe("half a wo");
  expect(await page.getByRole("status").textContent()).toContain("verified");
  expect(problems).toEqual([]);
});

test("an operator sets serve up in a browser, and follows a first PR's statuses to their pages", async () => {
  const world = await startWorld({
    start: false,
    env: { APP_ID: undefined, PRIVATE_KEY: undefined, WEBHOOK_SECRET: undefined },
  });
  onTestFinished(world.close);
  const ready = world.serve.start();
  const printed = await world.waitFor("the address", async () => /http\S+setup_code=\w+/.exec(world.serve.log())?.[0]);
  const { page, problems } = await browser.open(printed);
  // The stand-in has no pages. This is GitHub's, after its button is pressed.
  await page.route(`${world.github.url}/organizations/acme/settings/apps/new?*`, (route) => {
    const { redirect_url } = JSON.parse(route.request().postDataJSON().manifest);
    const location = `${redirect_url}${new URL(route.request().url()).search}&code=abc`;
    return route.fulfill({ status: 302, headers: { location } });
  });
  await page.getByLabel("Organisation").fill("acme");
  expect(await page.getByText("Create the App on GitHub").isDisabled()).toBe(true);
  await page.keyboard.press("Enter");
  await page.getByText("Create the App on GitHub").click();
  await page.getByRole("link", { name: "Install the App" }).waitFor();
  await ready;

  const repo = await world.repo("acme/infra", { ...owners("alice"), ...dataRoot("net") });
  const files = {
    "net/new.tf": 'resource "terraform_data" "new" {\n  triggers_replace = sensitive("hunter2-secret")\n}\n',
  };
  const pr = await repo.open({ by: "bob", files });
  await pr.next("plan");
  await page.goto((await pr.statuses())["leadline/plan"].url);
  expect(await page.locator("main").innerText()).toMatch(/1 to add.*Needs \/approve.*terraform_data.new is created/s);

  await pr.comment("alice", "/approve");
  await pr.say("bob", "/apply");
  await page.goto((await pr.untilStatus("leadline/apply", "success")).url);
  expect(await page.locator("main").innerText()).toMatch(
    /approved by alice.*Applied and verified.*1 done.*is created/s,
  );
  expect(await page.content()).not.toMatch(new RegExp(`hunter2|${world.dataDir}`));
  expect(problems).toEqual([]);
});
