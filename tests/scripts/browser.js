// Opens audit.html, check.html and hostile.html, from the folder that is given, in Chromium.

const assert = require("node:assert");
const { execSync } = require("node:child_process");
const axe = require("axe-core");
const puppeteer = require("puppeteer-core");

const folder = process.argv[2];

async function checkAccessibility(page, name) {
  for (const [width, scheme] of [[1200, "light"], [340, "dark"]]) {
    await page.setViewport({ width, height: 800 });
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
    await page.goto(`file://${folder}/${name}`);
    await page.$$eval("details", (all) => all.forEach((each) => (each.open = true)));
    await page.evaluate(axe.source);
    const { violations, passes } = await page.evaluate("axe.run()");
    assert(passes.length > 5);
    assert.deepEqual(violations.map((each) => [name, width, each.id, each.nodes[0].html]), []);
    assert(await page.$eval("html", (html) => html.scrollWidth <= html.clientWidth), `${name} overflows`);
  }
}

async function checkWithoutScripts(page) {
  const isShown = (tag) => page.$eval(`[id="${tag}"] h3`, (heading) => heading.checkVisibility());
  await page.setJavaScriptEnabled(false);
  await page.goto(`file://${folder}/audit.html#v1.1`);
  assert.deepEqual([await isShown("v1.1"), await isShown("v1.0")], [true, false]);
  await page.click('svg a[href="#v1.0"]');
  assert(await isShown("v1.0"));
  await page.click('details:has([id="v1.0"]) > summary');
  assert(!(await isShown("v1.0")), "a release that a link opened can be closed");
  await page.focus("summary");
  await page.keyboard.press("Enter");
  assert(await isShown("v1.2"));
  assert(!(await isShown("v1.0.1")));
  await page.emulateMediaType("print");
  assert(await isShown("v1.0.1"));
}

async function main() {
  const executablePath = execSync("command -v chromium").toString().trim();
  const args = ["--disable-component-update", ...(process.getuid() === 0 ? ["--no-sandbox"] : [])];
  const browser = await puppeteer.launch({ executablePath, args, pipe: true });
  try {
    const page = await browser.newPage();
    await checkAccessibility(page, "audit.html");
    await checkAccessibility(page, "check.html");
    await checkAccessibility(page, "hostile.html");
    assert.deepEqual(await page.$$('img, script, link, a:not([href^="#"])'), []);
    assert(await page.$eval("body", (body) => body.textContent.includes("<img src=x")));
    await checkWithoutScripts(await browser.newPage());
  } finally {
    await browser.close();
  }
}

main();
