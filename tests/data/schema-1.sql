-- A database of schema 1, with one finished job of the toy project. It never changes.
BEGIN TRANSACTION;
CREATE TABLE durations (workload TEXT PRIMARY KEY, microseconds BIGINT NOT NULL);
INSERT INTO "durations" VALUES('02be8172d602940d1aace0359cbb2c94',6944668);
INSERT INTO "durations" VALUES('',6944668);
CREATE TABLE events (
           job BIGINT NOT NULL REFERENCES jobs (id),
           kind TEXT NOT NULL,
           attempt INTEGER NOT NULL,
           sequence BIGINT NOT NULL,
           body TEXT NOT NULL,
           PRIMARY KEY (job, kind, attempt, sequence));
INSERT INTO "events" VALUES(1,'result',1,1,'CAEROoh6GmCBMD8iHgoIcnVubmVyLTEQAiFxv0YLrPfhPylgPuyULeNdPw==');
INSERT INTO "events" VALUES(1,'log',1,2,'CAIRxb4WVFGFzD8aQlsgICAgMC4ycyBiYXNlIGJ1aWxkXSBidWlsZGluZwpbICAgIDAuMnMgYWdlbnRdIHRoZSBiYXNlIGlzIGJ1aWx0Cg==');
INSERT INTO "events" VALUES(1,'result',1,3,'CAMRfN/6216FzD8qKyFhrRThqhvKPyogYTA3MzA1MzRlNzlhNzExODNkYzBlNTI3YjEzMWUwYzQ=');
INSERT INTO "events" VALUES(1,'log',1,4,'CAQRbA32PSLa0z8aTFsgICAgMC4zcyBjYW5kaWRhdGUgYnVpbGRdIGJ1aWxkaW5nClsgICAgMC4zcyBhZ2VudF0gdGhlIGNhbmRpZGF0ZSBpcyBidWlsdAo=');
INSERT INTO "events" VALUES(1,'result',1,5,'CAURS9y76ifa0z8qLQgBIceCLz17XbY/KiBjZTBlZmE0NmRmOGViODZkYTM3ZGE4YTg3Y2Y2NDM5Yw==');
INSERT INTO "events" VALUES(1,'result',1,6,'CAYRAi7zFkIA2j86EQoPCgVxdWljaxIGc3RlYWR5');
INSERT INTO "events" VALUES(1,'result',1,7,'CAcRDhmjNvAR3T8ySQpHL3Zhci9saWIvZGVsdGEtYmVuY2gvY2FjaGUvdjEvZml4dHVyZXMvYmJiNWRjMzJiZjQwOGY2YTI2ZDRkZTBkYjZkOGI5YmM=');
INSERT INTO "events" VALUES(1,'result',1,8,'CAgR2elE2KkP5T9CHAoGc3RlYWR5EggaBnJlc3VsdBoIGgZyZXN1bHQ=');
INSERT INTO "events" VALUES(1,'result',1,9,'CAkR+9QMBFxz9D9KVgoGc3RlYWR5EiUKCQkAAAAAAIBRQAoJCQAAAAAAgFFACgkJAAAAAACAUUAQgMBoGiUKCQkAAAAAAMBWQAoJCQAAAAAAwFZACgkJAAAAAADAVkAQgIBn');
INSERT INTO "events" VALUES(1,'result',1,10,'CAoRSCzES7mw/j9KVgoGc3RlYWR5EiUKCQkAAAAAAIBRQAoJCQAAAAAAgFFACgkJAAAAAACAUUAQgIBlGiUKCQkAAAAAAMBWQAoJCQAAAAAAwFZACgkJAAAAAADAVkAQgMBl');
INSERT INTO "events" VALUES(1,'result',1,11,'CAsR2rsqQ2F/BEBKVgoGc3RlYWR5EiUKCQkAAAAAAIBRQAoJCQAAAAAAgFFACgkJAAAAAACAUUAQgIBrGiUKCQkAAAAAAMBWQAoJCQAAAAAAwFZACgkJAAAAAADAVkAQgMBo');
INSERT INTO "events" VALUES(1,'result',1,12,'CAwRuYVTiy11CUBKVgoGc3RlYWR5EiUKCQkAAAAAAIBRQAoJCQAAAAAAgFFACgkJAAAAAACAUUAQgKBwGiUKCQkAAAAAAMBWQAoJCQAAAAAAwFZACgkJAAAAAADAVkAQgMBo');
INSERT INTO "events" VALUES(1,'result',1,13,'CA0R6uQ/tsJiDkBKVgoGc3RlYWR5EiUKCQkAAAAAAIBRQAoJCQAAAAAAgFFACgkJAAAAAACAUUAQgIBmGiUKCQkAAAAAAMBWQAoJCQAAAAAAwFZACgkJAAAAAADAVkAQgIBn');
INSERT INTO "events" VALUES(1,'result',1,14,'CA4RW6xITwi8EUBKVgoGc3RlYWR5EiUKCQkAAAAAAIBRQAoJCQAAAAAAgFFACgkJAAAAAACAUUAQgIBiGiUKCQkAAAAAAMBWQAoJCQAAAAAAwFZACgkJAAAAAADAVkAQgOBv');
INSERT INTO "events" VALUES(1,'result',1,15,'CA8Rca5wsfM7FEBKVgoGc3RlYWR5EiUKCQkAAAAAAIBRQAoJCQAAAAAAgFFACgkJAAAAAACAUUAQgMBpGiUKCQkAAAAAAMBWQAoJCQAAAAAAwFZACgkJAAAAAADAVkAQgIBn');
INSERT INTO "events" VALUES(1,'result',1,16,'CBARiiiQUyDBFkBKVgoGc3RlYWR5EiUKCQkAAAAAAIBRQAoJCQAAAAAAgFFACgkJAAAAAACAUUAQgOBmGiUKCQkAAAAAAMBWQAoJCQAAAAAAwFZACgkJAAAAAADAVkAQgKBj');
INSERT INTO "events" VALUES(1,'result',1,17,'CBERt9ZM+zwtGUBKVgoGc3RlYWR5EiUKCQkAAAAAAIBRQAoJCQAAAAAAgFFACgkJAAAAAACAUUAQgMBqGiUKCQkAAAAAAMBWQAoJCQAAAAAAwFZACgkJAAAAAADAVkAQgMBo');
INSERT INTO "events" VALUES(1,'result',1,18,'CBIR++8h3sPEG0BKVgoGc3RlYWR5EiUKCQkAAAAAAIBRQAoJCQAAAAAAgFFACgkJAAAAAACAUUAQgMBiGiUKCQkAAAAAAMBWQAoJCQAAAAAAwFZACgkJAAAAAADAVkAQgMBq');
INSERT INTO "events" VALUES(1,'result',1,19,'CBMRhAM7rcTEG0BSGwn66DfAivMZQBEuI8hqs0NJPxmxHU0t4//+Pw==');
INSERT INTO "events" VALUES(1,'result',1,20,'CBQRvmA6JOrEG0BaAA==');
CREATE TABLE jobs (
           id BIGINT PRIMARY KEY,
           project TEXT NOT NULL,
           base_ref TEXT NOT NULL,
           candidate_ref TEXT NOT NULL,
           digest TEXT NOT NULL,
           workload TEXT NOT NULL,
           wanted_runner TEXT NOT NULL,
           submitted_us BIGINT NOT NULL,
           state TEXT NOT NULL,
           background INTEGER NOT NULL,
           submissions INTEGER NOT NULL,
           attempt INTEGER NOT NULL,
           runner TEXT NOT NULL,
           started_us BIGINT NOT NULL,
           last_sequence BIGINT NOT NULL,
           log_bytes BIGINT NOT NULL,
           result_bytes BIGINT NOT NULL);
INSERT INTO "jobs" VALUES(1,'toy','main','slow','85238f2d278cb410c94a829988cca3c9','02be8172d602940d1aace0359cbb2c94','',1798249123153309,'SUCCEEDED',0,1,1,'runner-1',1798249123154928,20,168,2034);
CREATE TABLE last_job_id (id BIGINT NOT NULL);
INSERT INTO "last_job_id" VALUES(1);
CREATE TABLE releases (name TEXT PRIMARY KEY, digest TEXT NOT NULL);
CREATE TABLE reports (job BIGINT PRIMARY KEY REFERENCES jobs (id), body TEXT NOT NULL);
INSERT INTO "reports" VALUES(1,'{"job":"1","state":"SUCCEEDED","spec":{"project":"toy","scope":"90ca88ca7d3aca04a438e4b4496c0ee9","base":{"ref":"main","commit":"4ed40c752fc72e8a61584de8fd6e4411093acc57","tree":"7bc0530493b8da930e9adc17588fc7231978ed6b","trusted":true,"recipe":{"files_tree":"60595b6a779b688469dc7717c187e90dd7340311","build":"echo building; if [ -e build ]; then . ./build; fi; cp -r . \"$BENCH_OUT\"","harness":"\"$BENCH_FILES/harness\""}},"candidate":{"ref":"slow","commit":"6dbb64eae4de0e493d9bf29457bf8ae2f9239283","tree":"e0c51c7241cfda3fc3d8ce1273a02549a344a25f","recipe":{"files_tree":"60595b6a779b688469dc7717c187e90dd7340311","build":"echo building; if [ -e build ]; then . ./build; fi; cp -r . \"$BENCH_OUT\"","harness":"\"$BENCH_FILES/harness\""}},"settings":{"suite":"all","scale":"sf1","seed":"42","noise_threshold":0.05,"max_pairs":10,"budget_seconds":360,"warmup":1,"iterations":5,"step_timeout_seconds":7200,"answer_timeout_seconds":60,"fetch_attempts":2,"fetch_retry_delay_seconds":5}},"paired":true,"ending":{},"runner":"runner-1","machine":{"host":"runner-1","cpus":2,"steal_percent_since_boot":0.5614834041825657,"clock_skew_seconds":0.001824183},"builds":[{"seconds":0.203969345,"key":"a0730534e79a71183dc0e527b131e0c4"},{"of_candidate":true,"seconds":0.087363913,"key":"ce0efa46df8eb86da37da8a87cf6439c"}],"fixtures":{"folder":"/var/lib/delta-bench/cache/v1/fixtures/bbb5dc32bf408f6a26d4de0db6d8b9bc"},"conditions":{"seconds":6.48783398,"steal_share":0.0007710100231302691,"other_busy_cpus":1.9374725122050729},"warnings":["The machine was busy: other programs used 1.9 CPUs on average. Stop them for tighter intervals."],"cases":[{"suite":"quick","name":"steady","status":"COMPARED","regression":true,"pairs":10,"time":{"verdict":"WORSE","base":70,"candidate":91,"ratio":1.2999999999999992,"low":1.2999999999999992,"high":1.2999999999999992,"confidence":0.995,"noise":0,"smallest_change":0},"memory":{"base":1697792,"candidate":1699840,"ratio":0.9929123418952214,"low":0.9482859430542261,"high":1.1103692258313274,"confidence":0.995,"pairs_to_settle":13,"noise":0.05112036954466853,"smallest_change":0.06818618128906542}}],"submitted_at":"2026-12-26T01:38:43.153309Z","first_pair_seconds":1.278163925}');
CREATE TABLE revocations (holder TEXT PRIMARY KEY, through_us BIGINT NOT NULL);
CREATE TABLE runners (
           name TEXT PRIMARY KEY,
           session TEXT NOT NULL,
           drained INTEGER NOT NULL);
INSERT INTO "runners" VALUES('runner-1','10007d32d4570485dedea26e6ab6f114',0);
CREATE TABLE schema_versions (version INTEGER PRIMARY KEY);
INSERT INTO "schema_versions" VALUES(1);
CREATE TABLE specs (job BIGINT PRIMARY KEY REFERENCES jobs (id), body TEXT NOT NULL);
INSERT INTO "specs" VALUES(1,'{"project":"toy","scope":"90ca88ca7d3aca04a438e4b4496c0ee9","base":{"ref":"main","commit":"4ed40c752fc72e8a61584de8fd6e4411093acc57","tree":"7bc0530493b8da930e9adc17588fc7231978ed6b","trusted":true,"recipe":{"files_tree":"60595b6a779b688469dc7717c187e90dd7340311","build":"echo building; if [ -e build ]; then . ./build; fi; cp -r . \"$BENCH_OUT\"","harness":"\"$BENCH_FILES/harness\""}},"candidate":{"ref":"slow","commit":"6dbb64eae4de0e493d9bf29457bf8ae2f9239283","tree":"e0c51c7241cfda3fc3d8ce1273a02549a344a25f","recipe":{"files_tree":"60595b6a779b688469dc7717c187e90dd7340311","build":"echo building; if [ -e build ]; then . ./build; fi; cp -r . \"$BENCH_OUT\"","harness":"\"$BENCH_FILES/harness\""}},"settings":{"suite":"all","scale":"sf1","seed":"42","noise_threshold":0.05,"max_pairs":10,"budget_seconds":360,"warmup":1,"iterations":5,"step_timeout_seconds":7200,"answer_timeout_seconds":60,"fetch_attempts":2,"fetch_retry_delay_seconds":5}}');
CREATE TABLE submissions (
           name TEXT PRIMARY KEY,
           job BIGINT NOT NULL,
           withdrawn INTEGER NOT NULL);
INSERT INTO "submissions" VALUES('65663222f292581eb97cb76af9b52018',1,0);
CREATE INDEX jobs_by_state ON jobs (state);
COMMIT;
