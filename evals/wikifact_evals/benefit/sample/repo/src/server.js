import { createServer } from "node:http";
import { config } from "./lib/config.js";
import { dispatch } from "./routes/index.js";
import { startJobs } from "./jobs/index.js";

createServer(dispatch).listen(config.http.port);
startJobs();
