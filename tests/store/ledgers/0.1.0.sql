BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE diff (
	review_id INTEGER NOT NULL, 
	content VARCHAR NOT NULL, 
	description VARCHAR, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (review_id)
);
INSERT INTO "diff" VALUES(1,'{"version":1,"files":[{"path":"app/users.py","language":"python","change":"added","hunks":[["","++",["def show_user(user):","    print(user)"],[1,2]]]}]}',NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "diff" VALUES(2,'{"version":1,"files":[{"path":"scripts/a.py","language":"python","change":"added","hunks":[["","++",["def show_user(user):","    print(user)"],[1,2]]]}]}',NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "diff" VALUES(3,'{"version":1,"files":[{"path":"a.py","language":"python","change":"added","hunks":[["","+",["tmp = 1"],[1]]]},{"path":"b.py","language":"python","change":"added","hunks":[["","+",["eval(x)"],[1]]]}]}','','2026-01-05 09:00:00.000000');
INSERT INTO "diff" VALUES(4,'{"version":1,"files":[{"path":"c.py","language":"python","change":"added","hunks":[["","+",["tmp = 2"],[1]]]}]}',NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "diff" VALUES(5,'{"version":1,"files":[{"path":"a.py","language":"python","change":"added","hunks":[["","+",["tmp = 1"],[1]]]},{"path":"b.py","language":"python","change":"added","hunks":[["","+",["eval(x)"],[1]]]}]}','','2026-01-05 09:00:00.000000');
INSERT INTO "diff" VALUES(6,'{"version":1,"files":[{"path":"jobs/d.py","language":"python","change":"added","hunks":[["","+",["tmp = sleep(1)"],[1]]]},{"path":"app/sums.py","language":"python","change":"added","hunks":[["","++",["def total(formula):","    return eval(formula)"],[1,2]]]}]}',NULL,'2026-01-05 09:00:00.000000');
CREATE TABLE finding (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	number INTEGER NOT NULL, 
	lead INTEGER NOT NULL, 
	first BOOLEAN NOT NULL, 
	review_id INTEGER NOT NULL, 
	repo VARCHAR, 
	conversation VARCHAR, 
	path VARCHAR, 
	line INTEGER, 
	language VARCHAR, 
	quote VARCHAR NOT NULL, 
	place VARCHAR NOT NULL, 
	near VARCHAR NOT NULL, 
	topic VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	severity VARCHAR NOT NULL, 
	message VARCHAR NOT NULL, 
	suggestion VARCHAR, 
	lesson VARCHAR, 
	memory_ids JSON NOT NULL, 
	origin VARCHAR NOT NULL, 
	rule VARCHAR, 
	state VARCHAR NOT NULL, 
	muted_by VARCHAR, 
	dismissed_by VARCHAR, 
	restored BOOLEAN NOT NULL, 
	published BOOLEAN NOT NULL, 
	raised_before INTEGER NOT NULL, 
	accepted_before INTEGER NOT NULL
);
INSERT INTO "finding" VALUES(1,1,1,1,1,'acme/pay',NULL,'app/users.py',2,'python','print(user)','8d607186f3e55e9f49ec','a4ba2e75223caab8fffd','python-print','logging','low','`print()` is left in, so this output has no level and never reaches the logs.','Use a logger, such as `logger.info(...)`, or remove the line.','Use a logger instead of print() in application code.','[]','check','python-print','open',NULL,NULL,0,0,0,0);
INSERT INTO "finding" VALUES(2,2,2,1,2,'acme/pay',NULL,'scripts/a.py',2,'python','print(user)','a47349dcf1f8628ace78','a4ba2e75223caab8fffd','python-print','logging','low','`print()` is left in, so this output has no level and never reaches the logs.','Use a logger, such as `logger.info(...)`, or remove the line.','Use a logger instead of print() in application code.','["M1"]','check','python-print','open',NULL,NULL,0,0,1,1);
INSERT INTO "finding" VALUES(3,3,3,1,3,'acme/pay',NULL,'a.py',1,'python','tmp = 1','3ff0ea3b4a22c1365410','1f41162f6dc94d40f880','naming','naming','low','This name says little.',NULL,NULL,'[]','model',NULL,'open',NULL,NULL,0,0,0,0);
INSERT INTO "finding" VALUES(4,4,4,1,3,'acme/pay',NULL,'b.py',1,'python','eval(x)','1f2512cdeb7613ff2409','43aec61ea49223f19b47','python-eval','security','high','`eval` runs a value as code, so whoever controls that value controls the process.','Parse the value with `ast.literal_eval` or `json.loads`, or look it up in a table.','Never pass a variable to eval(); parse the value instead.','[]','check','python-eval','open',NULL,NULL,0,0,0,0);
INSERT INTO "finding" VALUES(5,5,5,1,4,'acme/pay',NULL,'c.py',1,'python','tmp = 2','6c2c828db67cd5d8b523','a8dbd4f9f94faec14e59','naming','naming','low','This name says little.',NULL,NULL,'[]','model',NULL,'open',NULL,NULL,0,0,1,0);
INSERT INTO "finding" VALUES(6,3,3,0,5,'acme/pay',NULL,'a.py',1,'python','tmp = 1','3ff0ea3b4a22c1365410','1f41162f6dc94d40f880','naming','naming','low','This name says little.',NULL,NULL,'[]','model',NULL,'dismissed',NULL,'Ada',0,0,2,0);
INSERT INTO "finding" VALUES(7,4,4,0,5,'acme/pay',NULL,'b.py',1,'python','eval(x)','1f2512cdeb7613ff2409','43aec61ea49223f19b47','python-eval','security','high','`eval` runs a value as code, so whoever controls that value controls the process.','Parse the value with `ast.literal_eval` or `json.loads`, or look it up in a table.','Never pass a variable to eval(); parse the value instead.','[]','check','python-eval','open',NULL,NULL,0,0,1,0);
INSERT INTO "finding" VALUES(8,6,6,1,6,'acme/pay',NULL,'jobs/d.py',1,'python','tmp = sleep(1)','1f77972b63d1082bb76c','3b7398511b4b1ae73833','M3','other','medium','Inject the clock ☂.',NULL,NULL,'["M3"]','check','M3','open',NULL,NULL,0,0,0,0);
INSERT INTO "finding" VALUES(9,7,7,1,6,'acme/pay',NULL,'jobs/d.py',1,'python','tmp = sleep(1)','1f77972b63d1082bb76c','3b7398511b4b1ae73833','naming','naming','low','This name says little.',NULL,NULL,'[]','model',NULL,'muted','M9',NULL,0,0,2,0);
INSERT INTO "finding" VALUES(10,8,8,1,6,'acme/pay',NULL,'app/sums.py',2,'python','return eval(formula)','24010d300a312e4171a7','6e19cbe0ecfd1c403719','python-eval','security','high','`eval` runs a value as code, so whoever controls that value controls the process.','Parse the value with `ast.literal_eval` or `json.loads`, or look it up in a table.','Never pass a variable to eval(); parse the value instead.','[]','check','python-eval','open',NULL,NULL,0,0,1,0);
CREATE TABLE history (
	id INTEGER NOT NULL, 
	memory_id INTEGER NOT NULL, 
	action VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	at DATETIME NOT NULL, 
	"before" VARCHAR, 
	"after" VARCHAR, 
	PRIMARY KEY (id)
);
INSERT INTO "history" VALUES(1,1,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(2,3,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(3,3,'edited','Grace <U2>','2026-01-05 09:00:00.000000','No sleeping.','Inject the clock ☂.');
INSERT INTO "history" VALUES(4,4,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(5,5,'imported','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(6,6,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(7,7,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(8,8,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(9,9,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
CREATE TABLE job (
	"key" VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	lane VARCHAR NOT NULL, 
	payload JSON NOT NULL, 
	attempt INTEGER NOT NULL, 
	failures INTEGER NOT NULL, 
	steps JSON NOT NULL, 
	done BOOLEAN NOT NULL, 
	due_at DATETIME NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "job" VALUES('command:1','request','U1','{"key": "command:1", "route": "command", "user": "U1", "origin": {"channel": "C1", "thread": null, "message": null, "ephemeral": false, "response_url": null, "modal": null, "home": null}, "shared": false, "text": "help", "value": "", "fields": {}, "files": []}',0,0,'{}',0,'2026-01-05 08:59:59.999999');
CREATE TABLE memory (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	type VARCHAR NOT NULL, 
	text VARCHAR NOT NULL, 
	rationale VARCHAR, 
	repo VARCHAR, 
	paths JSON NOT NULL, 
	language VARCHAR, 
	conversation VARCHAR, 
	author VARCHAR NOT NULL, 
	source VARCHAR, 
	source_url VARCHAR, 
	kind VARCHAR, 
	rule VARCHAR, 
	"check" JSON, 
	finding_id INTEGER, 
	import_key VARCHAR, 
	import_hash VARCHAR, 
	synthetic BOOLEAN NOT NULL, 
	pinned BOOLEAN NOT NULL, 
	disabled BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	confirmed_at DATETIME NOT NULL, 
	snoozed_until DATETIME, 
	digested_at DATETIME, 
	forgotten_by VARCHAR, 
	hashes JSON NOT NULL, 
	version INTEGER NOT NULL, 
	indexed_version INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	times_recalled INTEGER NOT NULL, 
	times_cited INTEGER NOT NULL, 
	times_rejected INTEGER NOT NULL, 
	times_hidden INTEGER NOT NULL, 
	quiet_reviews INTEGER NOT NULL, 
	paths_gone VARCHAR
);
INSERT INTO "memory" VALUES(1,'convention','Use a logger instead of print() in application code.',NULL,'acme/pay','[]','python',NULL,'Ada <U1>','F1 in review R1',NULL,'logging','python-print','null',1,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["fe7628e518204d591fa40de24cc36b63"]',1,0,1,5,1,1,0,0,NULL);
INSERT INTO "memory" VALUES(2,'','',NULL,NULL,'[]',NULL,NULL,'',NULL,NULL,NULL,NULL,'null',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,'Ada <U1>','["b1a87129a78f2bcaea8d268839419cb2", "6e491219d26e777a4b4222709849e146"]',2,0,3,0,0,0,0,0,NULL);
INSERT INTO "memory" VALUES(3,'convention','Inject the clock ☂.','Slow.',NULL,'["jobs/**"]',NULL,NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'{"language": "python", "pattern": "sleep($$$)", "unless": null}',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["a1a8c2fd659857f0513be1c241900b07", "cd32dbd0fd951a030f54bce017b76dd6"]',2,0,5,1,1,0,0,0,NULL);
INSERT INTO "memory" VALUES(4,'incident','Ours alone.',NULL,NULL,'[]',NULL,'G1','Ada <U1>',NULL,NULL,NULL,NULL,'null',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["2077dfb18396f498d7187da363bd7f51"]',1,0,6,0,0,0,0,0,NULL);
INSERT INTO "memory" VALUES(5,'convention','Always write tests.',NULL,NULL,'[]',NULL,NULL,'Ada <U1>','AGENTS.md:1',NULL,NULL,NULL,'null',NULL,'|||AGENTS.md','2f78fa555e6beec96aa3354538b51b88',0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["2f78fa555e6beec96aa3354538b51b88"]',1,0,7,5,0,0,0,0,NULL);
INSERT INTO "memory" VALUES(6,'exception','Fine in scripts.','Rejected the logging finding at scripts/a.py:2 (another reason), which cited M1.','acme/pay','["scripts/**"]','python',NULL,'Ada <U1>','F2 in review R2',NULL,'logging','python-print','null',2,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["ee3bd819b766004d3f5f93dd7a60aedd"]',1,0,8,0,0,0,0,0,NULL);
INSERT INTO "memory" VALUES(7,'decision','Rejected the naming finding at a.py:1 (not relevant): This name says little.',NULL,'acme/pay','[]','python',NULL,'Ada <U1>','F3 in acme/pay#1','https://github.com/acme/pay/pull/1','naming',NULL,'null',3,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["1ca279bd90c2c97adb74e509cc225224"]',1,0,9,0,0,0,0,0,NULL);
INSERT INTO "memory" VALUES(8,'decision','Rejected the naming finding at c.py:1 (not relevant): This name says little.',NULL,'acme/pay','[]','python',NULL,'Ada <U1>','F5 in review R4',NULL,'naming',NULL,'null',5,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["8507bf4db0a6005cac367d357c8f4efe"]',1,0,10,0,0,0,0,0,NULL);
INSERT INTO "memory" VALUES(9,'mute','Mute minor naming findings: two were rejected as not relevant.',NULL,'acme/pay','[]',NULL,NULL,'Ada <U1>','F3 and F5 in review R4',NULL,'naming',NULL,'null',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["0283e8bf744ecbfa3214a42778838579"]',1,0,11,0,0,0,1,0,NULL);
CREATE TABLE post (
	"key" VARCHAR NOT NULL, 
	channel VARCHAR NOT NULL, 
	ts VARCHAR NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "post" VALUES('summary:6','C1','1.000001');
CREATE TABLE reading (
	id INTEGER NOT NULL, 
	subject VARCHAR NOT NULL, 
	review_id INTEGER NOT NULL, 
	conditions VARCHAR NOT NULL, 
	hunk VARCHAR NOT NULL, 
	start INTEGER NOT NULL, 
	stop INTEGER NOT NULL, 
	findings JSON NOT NULL, 
	dropped INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "reading" VALUES(1,'R2',2,'48183bef616eb4001a57','005740c0cd04b5254dd3:1',0,2,'[]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(2,'github:acme/pay#1:',3,'ba301234fb88ba13ae29','352b5731681dcb6a796e:1',0,1,'[]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(3,'github:acme/pay#1:',3,'ba301234fb88ba13ae29','69a30772c555017acbe2:1',0,1,'[{"at": 0, "kind": "naming", "severity": "low", "message": "This name says little.", "suggestion": null, "lesson": null, "memory_ids": []}]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(4,'R4',4,'ba301234fb88ba13ae29','c7a00855e80efabc1c60:1',0,1,'[{"at": 0, "kind": "naming", "severity": "low", "message": "This name says little.", "suggestion": null, "lesson": null, "memory_ids": []}]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(5,'github:acme/pay#1:',5,'b3bdb6ddc6854a3d1f5c','352b5731681dcb6a796e:1',0,1,'[]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(6,'github:acme/pay#1:',5,'b3bdb6ddc6854a3d1f5c','69a30772c555017acbe2:1',0,1,'[{"at": 0, "kind": "naming", "severity": "low", "message": "This name says little.", "suggestion": null, "lesson": null, "memory_ids": []}]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(7,'R6',6,'b3bdb6ddc6854a3d1f5c','84787a91d1389b3f1714:1',0,2,'[]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(8,'R6',6,'b3bdb6ddc6854a3d1f5c','0f5bbcdfc882a65493dc:1',0,1,'[{"at": 0, "kind": "naming", "severity": "low", "message": "This name says little.", "suggestion": null, "lesson": null, "memory_ids": []}]',0,'2026-01-05 09:00:00.000000');
CREATE TABLE review (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	status VARCHAR NOT NULL, 
	error VARCHAR, 
	label VARCHAR NOT NULL, 
	title VARCHAR, 
	link JSON, 
	sha VARCHAR, 
	repo VARCHAR, 
	subject VARCHAR NOT NULL, 
	previous_id INTEGER, 
	requester VARCHAR NOT NULL, 
	channel VARCHAR, 
	conversation VARCHAR, 
	thread VARCHAR, 
	url VARCHAR, 
	voice VARCHAR NOT NULL, 
	use_memory BOOLEAN NOT NULL, 
	model VARCHAR, 
	risk INTEGER NOT NULL, 
	report JSON NOT NULL, 
	tokens INTEGER NOT NULL, 
	ceiling INTEGER NOT NULL, 
	resume_at DATETIME, 
	published_url VARCHAR, 
	created_at DATETIME NOT NULL
);
INSERT INTO "review" VALUES(1,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R1',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',10,'{"files": [{"path": "app/users.py", "read_by": "model", "skipped": null, "unread": false, "recalled": []}], "memory": "on", "in_scope": 0, "recalled": [], "unchecked": [], "other_repos": 0, "dropped": 0, "gone": [], "can_continue": false, "model_failed": false}',596,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(2,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R2',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',10,'{"files": [{"path": "scripts/a.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "other_repos": 0, "dropped": 0, "gone": [], "can_continue": false, "model_failed": false}',622,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(3,'complete',NULL,'acme/pay#1','A change','{"forge": "github", "repo": "acme/pay", "kind": "pull", "ref": "1", "url": "https://github.com/acme/pay/pull/1"}','792a89627cda60dee05274d6365ccdc7d42cea3f','acme/pay','github:acme/pay#1:',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',56,'{"files": [{"path": "a.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}, {"path": "b.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "other_repos": 0, "dropped": 0, "gone": [], "can_continue": false, "model_failed": false}',674,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(4,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R4',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',10,'{"files": [{"path": "c.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "other_repos": 0, "dropped": 0, "gone": [], "can_continue": false, "model_failed": false}',656,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(5,'complete',NULL,'acme/pay#1','A change','{"forge": "github", "repo": "acme/pay", "kind": "pull", "ref": "1", "url": "https://github.com/acme/pay/pull/1"}','792a89627cda60dee05274d6365ccdc7d42cea3f','acme/pay','github:acme/pay#1:',3,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',55,'{"files": [{"path": "a.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}, {"path": "b.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "other_repos": 0, "dropped": 0, "gone": [], "can_continue": false, "model_failed": false}',690,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(6,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R6',NULL,'Ada <U1>','C1',NULL,'1.000001',NULL,'pragmatic',1,'openai/gpt-oss-120b',59,'{"files": [{"path": "jobs/d.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M3", "M1", "M5"]}, {"path": "app/sums.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}], "memory": "on", "in_scope": 3, "recalled": ["M3", "M1", "M5"], "unchecked": [], "other_repos": 0, "dropped": 0, "gone": [], "can_continue": false, "model_failed": false}',1334,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
CREATE TABLE state (
	"key" VARCHAR NOT NULL, 
	value JSON NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "state" VALUES('ledger','{"identity": "0f5a87453c03bb21", "salt": "ec66cfb46173e1e9bebf13737868781a"}');
INSERT INTO "state" VALUES('model budget','{"model": "openai/gpt-oss-120b", "configured": 100000000, "learned": {"answered": true, "tokens_per_minute": null, "requests_per_minute": null, "context": 131072, "context_until": 0.0, "blocked_until": 0.0, "outside": 0, "outside_until": 0.0}, "spent": {"1767603661": [32365, 7]}, "line": []}');
INSERT INTO "state" VALUES('channel:C1','{"repo": "acme/pay"}');
INSERT INTO "state" VALUES('team','{"forgetters": ["U1"]}');
CREATE TABLE verdict (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	finding INTEGER NOT NULL, 
	click INTEGER NOT NULL, 
	person_id VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	verdict VARCHAR NOT NULL, 
	reason VARCHAR, 
	note VARCHAR, 
	repo VARCHAR, 
	kind VARCHAR NOT NULL, 
	conversation VARCHAR, 
	at DATETIME NOT NULL, 
	created INTEGER, 
	confirmed JSON NOT NULL, 
	against JSON NOT NULL, 
	mute INTEGER
);
INSERT INTO "verdict" VALUES(1,1,1,'U1','Ada <U1>','accept',NULL,NULL,'acme/pay','logging',NULL,'2026-01-05 09:00:00.000000',1,'{}','[]',NULL);
INSERT INTO "verdict" VALUES(2,2,2,'U1','Ada <U1>','reject','other','Fine in scripts.','acme/pay','logging',NULL,'2026-01-05 09:00:00.000000',6,'{}','["M1"]',NULL);
INSERT INTO "verdict" VALUES(3,3,3,'U1','Ada <U1>','reject','not_relevant',NULL,'acme/pay','naming',NULL,'2026-01-05 09:00:00.000000',7,'{}','[]',9);
INSERT INTO "verdict" VALUES(4,5,5,'U1','Ada <U1>','reject','not_relevant',NULL,'acme/pay','naming',NULL,'2026-01-05 09:00:00.000000',8,'{}','[]',9);
CREATE INDEX ix_diff_created_at ON diff (created_at);
CREATE INDEX ix_finding_history ON finding (topic, repo);
CREATE INDEX ix_finding_lead ON finding (lead);
CREATE INDEX ix_finding_number ON finding (number);
CREATE INDEX ix_finding_review_id ON finding (review_id);
CREATE INDEX ix_history_memory_id ON history (memory_id);
CREATE INDEX ix_job_done ON job (done);
CREATE INDEX ix_memory_import_key ON memory (import_key);
CREATE INDEX ix_memory_revision ON memory (revision);
CREATE INDEX ix_reading_created_at ON reading (created_at);
CREATE INDEX ix_reading_subject ON reading (subject);
CREATE INDEX ix_review_created_at ON review (created_at);
CREATE INDEX ix_review_subject ON review (subject);
CREATE INDEX ix_review_thread ON review (thread);
CREATE INDEX ix_verdict_click ON verdict (click);
CREATE INDEX ix_verdict_created ON verdict (created);
CREATE INDEX ix_verdict_finding ON verdict (finding);
CREATE INDEX ix_verdict_mute ON verdict (kind, repo);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('review',6);
INSERT INTO "sqlite_sequence" VALUES('finding',10);
INSERT INTO "sqlite_sequence" VALUES('memory',9);
INSERT INTO "sqlite_sequence" VALUES('verdict',4);
COMMIT;
