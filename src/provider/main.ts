import { providerOperations } from "../operations/index.ts";
import { serve } from "./protocol/serve.ts";
import { slipwayProvider } from "./slipway.ts";

void serve(slipwayProvider(providerOperations));
