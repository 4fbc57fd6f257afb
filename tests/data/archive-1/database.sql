BEGIN TRANSACTION;
CREATE TABLE archive (
           dataset TEXT NOT NULL,
           generation BIGINT NOT NULL,
           last_edit BIGINT NOT NULL,
           maintained_us BIGINT NOT NULL);
INSERT INTO "archive" VALUES('83da9b18d38a308d',2,1,1798282834383868);
CREATE TABLE archive_parts (name TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "archive_parts" VALUES('50523591c8cc55c7','{"name":"50523591c8cc55c7","month":"2026-02","first_job":"2","last_job":"2","files":[{"kind":"results","name":"50523591c8cc55c7","rows":"5","bytes":"3279","sha256":"964eb843e259293bdbb427b470e8dd79726a539a64c676fe8fa2fa9af57f5c20","stamp":"3279 10264643 1798282834.467909311"},{"kind":"records","name":"50523591c8cc55c7","rows":"1","bytes":"1791","sha256":"9c9a3925130623b64c0d882134f793826cf18808626f51a3d9d3e2dd6f79ef39","stamp":"1791 10264646 1798282834.479909310"},{"kind":"runs","name":"50523591c8cc55c7","rows":"1","bytes":"2849","sha256":"8b68c9ce45cb0359e66a8f32597a8f9346fdfbf14121b3eb91e56e23bf281e43","stamp":"2849 10264649 1798282834.499909309"},{"kind":"series","name":"50523591c8cc55c7","rows":"5","bytes":"2249","sha256":"b383eeff324a50a72c3fe980b85cb47c308bb4f8c148acc2a94158ec6d6d9306","stamp":"2249 10264652 1798282834.515909309"}]}');
INSERT INTO "archive_parts" VALUES('de1a98dcfa2966ad','{"name":"de1a98dcfa2966ad","month":"2026-12","first_job":"1","last_job":"1","files":[{"kind":"results","name":"de1a98dcfa2966ad","rows":"2","bytes":"3268","sha256":"1390d908b57141018bc66eea3381db6e8823fe12269390f1907ba5d2d43d1e73","stamp":"3268 10264642 1798282834.559909307"},{"kind":"records","name":"de1a98dcfa2966ad","rows":"3","bytes":"3921","sha256":"24a1521144025d8aab833e476507eae7178758f35b7897a783378d14451d1445","stamp":"3921 10264657 1798282834.575909306"},{"kind":"runs","name":"de1a98dcfa2966ad","rows":"1","bytes":"3646","sha256":"ad872ecf173aded6a3a77939715e33ed926b4e6d1cef5ccbf90ce413de619128","stamp":"3646 10264659 1798282834.591909305"},{"kind":"series","name":"de1a98dcfa2966ad","rows":"1","bytes":"1628","sha256":"544354fe853fa0873cd9b7c08af7401d71b50e465f4c9c0024bb65f2d625c611","stamp":"1628 10264661 1798282834.607909305"}]}');
CREATE TABLE durations (workload TEXT PRIMARY KEY, microseconds BIGINT NOT NULL);
INSERT INTO "durations" VALUES('292d20c0d99cc6bfd9fb723bcb3f5a58',250776);
INSERT INTO "durations" VALUES('',250776);
CREATE TABLE edits (version BIGINT PRIMARY KEY, job BIGINT NOT NULL, body TEXT NOT NULL);
INSERT INTO "edits" VALUES(1,2,'{"job":"2","note":"A note"}');
CREATE TABLE events (
           job BIGINT NOT NULL REFERENCES jobs (id),
           kind TEXT NOT NULL,
           attempt INTEGER NOT NULL,
           sequence BIGINT NOT NULL,
           body TEXT NOT NULL,
           PRIMARY KEY (job, kind, attempt, sequence));
CREATE TABLE github_records (
           repository TEXT NOT NULL,
           kind TEXT NOT NULL,
           id BIGINT NOT NULL,
           pull BIGINT NOT NULL,
           is_open INTEGER NOT NULL,
           body TEXT NOT NULL,
           PRIMARY KEY (repository, kind, id));
CREATE TABLE hot_jobs (
           job BIGINT PRIMARY KEY,
           submitted_us BIGINT NOT NULL,
           settled_us BIGINT NOT NULL,
           results BIGINT NOT NULL);
INSERT INTO "hot_jobs" VALUES(3,1772273100987654,1798282834770153,5);
CREATE TABLE imports (name TEXT PRIMARY KEY, job BIGINT NOT NULL, digest TEXT NOT NULL);
INSERT INTO "imports" VALUES('d12521af4c9cf358c36b55b331ef50f4',2,'5e5e5ac0d9f315f58bb067e20657cf51');
INSERT INTO "imports" VALUES('f670608d66d8685b2e10a7475d5d71b8',3,'17206ed8abb9e3a203f4945b5585f762');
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
INSERT INTO "jobs" VALUES(1,'toy','main','main','789e51feb2c9b7e06912878367ce17e9','292d20c0d99cc6bfd9fb723bcb3f5a58','',1798282833855038,'SUCCEEDED',0,1,1,'example-runner',1798282833857473,14,133,3730);
CREATE TABLE last_job_id (id BIGINT NOT NULL);
INSERT INTO "last_job_id" VALUES(3);
CREATE TABLE notices (
           job BIGINT NOT NULL REFERENCES jobs (id),
           subject TEXT NOT NULL,
           body TEXT NOT NULL,
           PRIMARY KEY (job, subject));
CREATE TABLE packed_jobs (job BIGINT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "packed_jobs" VALUES(3,'Co8BCAMSCGRlbHRhLXJzGgZpbXBvcnQiCXN1Y2NlZWRlZCiGuoTl9/uSAzIOZXhhbXBsZS1ydW5uZXI6EUltcG9ydGVkIDUgY2FzZXMuUgljYW5kaWRhdGVaKDIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjJwAaABBakBQpqyP4i4oxgSMBIIZGVsdGEtcnMyA3NmMToFbG9jYWxCCGltcG9ydGVkSg5leGFtcGxlLXJ1bm5lchoqCJXn9aC798u9WhoJcmVhZF9zY2FuIhNyZWFkX2V4YW1wbGVfZmFpbGVkGicI9evd5vrs4cZ1GglyZWFkX3NjYW4iEHJlYWRfZXhhbXBsZV9uZXcaLAjo+p7LqoP87lsaCXJlYWRfc2NhbiIVcmVhZF9maWx0ZXJfZmxhZ190cnVlGiwItJjIutSQ5OZbGglyZWFkX3NjYW4iFXJlYWRfZnVsbF9zY2FuX25hcnJvdxotCPOMk+f89LrLJhoJcmVhZF9zY2FuIhZyZWFkX3Byb2plY3Rpb25fcmVnaW9uIl8Ilef1oLv3y71aEAMiBmZhaWxlZCosZXhhbXBsZSBlcnJvcjogYSBkYXRhIGZpbGUgY291bGQgbm90IGJlIHJlYWQyAphcShR7InJvd3NfcHJvY2Vzc2VkIjoxfVIBASI3CPXr3eb67OHGdRADIghtZWFzdXJlZDIG0CiIJ+wnShR7InJvd3NfcHJvY2Vzc2VkIjoxfVIBAyI3COj6nsuqg/zuWxADIghtZWFzdXJlZDIGoFHYT+hSShR7InJvd3NfcHJvY2Vzc2VkIjoxfVIBAyI3CLSYyLrUkOTmWxADIghtZWFzdXJlZDIG2E+QToRSShR7InJvd3NfcHJvY2Vzc2VkIjoxfVIBAyI6CPOMk+f89LrLJhADIghtZWFzdXJlZDIJyN8CzOYC0O0CShR7InJvd3NfcHJvY2Vzc2VkIjo2fVIBAyr1AhADIvACCAIS6wIIAxACGlkIAhIIZGVsdGEtcnMiNwoJY2FuZGlkYXRlEigyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyKAEyEgoJcmVhZF9zY2FuGgNzZjEwAToOZXhhbXBsZS1ydW5uZXJC3AEKDmV4YW1wbGUtcnVubmVyGiwKCmNyZWF0ZWRfYXQSHjIwMjYtMDItMjhUMTA6MDU6MDAuOTg3NjU0MzIxWhozCgdnaXRfc2hhEigyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyGg8KCml0ZXJhdGlvbnMSATMaEgoFbGFiZWwSCWNhbmRpZGF0ZRoMCgVzY2FsZRIDc2YxGhMKDnNjaGVtYV92ZXJzaW9uEgExGhIKBXN1aXRlEglyZWFkX3NjYW4aCwoGd2FybXVwEgExehsyMDI2LTAyLTI4VDEwOjA1OjAwLjk4NzY1NFo=');
CREATE TABLE releases (name TEXT PRIMARY KEY, digest TEXT NOT NULL);
CREATE TABLE reports (job BIGINT PRIMARY KEY REFERENCES jobs (id), body TEXT NOT NULL);
CREATE TABLE revocations (holder TEXT PRIMARY KEY, through_us BIGINT NOT NULL);
CREATE TABLE runners (
           name TEXT PRIMARY KEY,
           session TEXT NOT NULL,
           drained INTEGER NOT NULL);
INSERT INTO "runners" VALUES('example-runner','0e09a56bfbfdf0d30e147efb02adda70',0);
CREATE TABLE schema_versions (version INTEGER PRIMARY KEY);
INSERT INTO "schema_versions" VALUES(1);
INSERT INTO "schema_versions" VALUES(2);
INSERT INTO "schema_versions" VALUES(3);
CREATE TABLE specs (job BIGINT PRIMARY KEY REFERENCES jobs (id), body TEXT NOT NULL);
CREATE TABLE submissions (
           name TEXT PRIMARY KEY,
           job BIGINT NOT NULL,
           withdrawn INTEGER NOT NULL, digest TEXT NOT NULL DEFAULT '');
INSERT INTO "submissions" VALUES('c54fc0037f36de74ecd8a616ef7a137a',1,0,'84149be447ff42b56994cf77a8622c4f');
CREATE INDEX jobs_by_state ON jobs (state);
CREATE INDEX github_records_open ON github_records (repository, kind, is_open, id);
CREATE INDEX github_records_by_pull ON github_records (repository, kind, pull, id);
CREATE INDEX edits_by_job ON edits (job);
COMMIT;
