// Uses the explorer as a student would, served and stored.

import { inEachBrowser } from "./browser.ts";
import { access } from "./explorer/access.ts";
import { explanations } from "./explorer/explanations.ts";
import { settings } from "./explorer/settings.ts";
import { stored } from "./explorer/stored.ts";
import { truth } from "./explorer/truth.ts";
import { work } from "./explorer/work.ts";
import { serve } from "./inlab.ts";

const server = await serve();

inEachBrowser((open) => {
  for (const define of [work, truth, explanations, settings, access, stored]) define(open, server);
});
