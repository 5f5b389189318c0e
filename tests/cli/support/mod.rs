//! A scratch folder with its own home, cut off from the user's git config, keys and CI.

pub mod fixtures;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_release-gate");
pub const NOTES: &str = "refs/notes/release-gate";
pub const FACTS: &str = "refs/release-gate/evidence";
pub const LEDGER: &str = "refs/release-gate/ledger";
pub const CRITERIA: &str = ".release-gate/criteria.json";
pub const REASON: &str = "Reviewed with the team.";

pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A report that a real producer wrote.
pub fn sample(name: &str) -> String {
    std::fs::read_to_string(project_file("tests/data/reports").join(name)).unwrap()
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        Self::from(command.output().unwrap_or_else(|error| panic!("{command:?}: {error}")))
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.text());
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn fails(self) -> Self {
        assert_ne!(self.code, 0, "{}", self.text());
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text().contains(words), "expected {words:?} in:\n{}", self.text());
        self
    }

    /// Asserts a failure that names the obstacle with this code.
    #[track_caller]
    pub fn refuses(self, code: &str) -> Self {
        self.fails().says(&format!("[{code}]"))
    }

    #[track_caller]
    pub fn lacks(self, words: &str) -> Self {
        assert!(!self.text().contains(words), "did not expect {words:?} in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}", self.text()))
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

#[derive(Clone)]
pub struct Scratch {
    pub home: PathBuf,
    pub dir: PathBuf,
    _kept: Arc<tempfile::TempDir>,
}

impl Scratch {
    /// A folder that is not in git.
    pub fn folder() -> Self {
        let kept = tempfile::tempdir().unwrap();
        let home = dunce::canonicalize(kept.path()).unwrap();
        let scratch = Self { dir: home.clone(), home, _kept: Arc::new(kept) };
        scratch.write(
            ".gitconfig",
            "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[advice]\ndetachedHead = \
             false\n",
        );
        if std::env::var_os("TEST_WITH_GIT_3_DEFAULTS").is_some() {
            scratch.use_git_3_defaults();
        }
        scratch.beside("work")
    }

    /// For the repositories that are made from now on. It takes git 2.47.
    pub fn use_git_3_defaults(&self) {
        for setting in
            ["init.defaultRefFormat reftable", "init.defaultObjectFormat sha256", "safe.bareRepository explicit"]
        {
            self.git(&format!("config --global {setting}"));
        }
    }

    pub fn beside(&self, name: &str) -> Self {
        let dir = self.home.join(name);
        std::fs::create_dir_all(&dir).unwrap();
        Self { dir, ..self.clone() }
    }

    pub fn repository() -> Self {
        Self::repository_with("")
    }

    pub fn repository_with(options: &str) -> Self {
        let scratch = Self::folder();
        scratch.git(&format!("init {options}"));
        scratch.write(".gitignore", "reports/\n");
        scratch
    }

    /// Adds these criteria, the signers `ci` (decide) and `qa` (approve, override), and commits.
    pub fn adopt(self, criteria: &Value) -> Self {
        self.criteria(criteria);
        self.add_signer("ci", "decide");
        self.add_signer("qa", "approve,override");
        self.git(&format!("config releaseGate.key {}", self.key("ci")));
        self.write("src/a.py", "one\ntwo\n");
        self.commit();
        self.tests("a b");
        self
    }

    pub fn adopted() -> Self {
        Self::repository().adopt(&basic_criteria())
    }

    /// Has the verified release v1, and one commit after it whose tests pass.
    pub fn released() -> Self {
        Self::released_under(&basic_criteria())
    }

    pub fn released_under(criteria: &Value) -> Self {
        let scratch = Self::repository().adopt(criteria);
        scratch.release("v1");
        scratch.advance();
        scratch
    }

    pub fn command(&self, program: &str) -> Command {
        let programs = [Path::new(PROGRAM).parent().unwrap().to_owned()]
            .into_iter()
            .chain(std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>());
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", std::env::join_paths(programs).unwrap())
            .env("HOME", &self.home)
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.envs(std::env::var_os("LLVM_PROFILE_FILE").map(|path| ("LLVM_PROFILE_FILE", path)));
        command.current_dir(&self.dir).stdin(Stdio::null());
        command
    }

    /// The program, with arguments split at spaces.
    pub fn gate(&self, arguments: &str) -> Command {
        let mut command = self.command(PROGRAM);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        Output::of(&mut self.gate(arguments))
    }

    pub fn sh(&self, script: &str) -> Output {
        Output::of(self.command("bash").args(["-eo", "pipefail", "-c", script]))
    }

    pub fn try_git(&self, arguments: &str) -> Output {
        let in_bare = self.dir.join("HEAD").exists().then_some("--git-dir=.");
        Output::of(self.command("git").args(in_bare).args(arguments.split_whitespace()))
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        self.try_git(arguments).ok().stdout.trim().to_owned()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.dir.join(path)).unwrap()
    }

    pub fn remove(&self, path: &str) {
        std::fs::remove_file(self.dir.join(path)).unwrap();
    }

    pub fn set_age(&self, path: &str, hours: i64) {
        let (now, span) = (std::time::SystemTime::now(), std::time::Duration::from_secs(hours.unsigned_abs() * 3600));
        std::fs::File::options()
            .write(true)
            .open(self.dir.join(path))
            .unwrap()
            .set_modified(if hours < 0 { now + span } else { now - span })
            .unwrap();
    }

    pub fn criteria(&self, criteria: &Value) {
        self.write(CRITERIA, format!("{criteria:#}\n"));
    }

    /// Sets one key of the criteria, by its dotted path.
    pub fn set(&self, key: &str, value: Value) {
        let mut criteria: Value = serde_json::from_str(&self.read(CRITERIA)).unwrap();
        *key.split('.').fold(&mut criteria, |parent, name| &mut parent[name]) = value;
        self.criteria(&criteria);
    }

    /// The path of a key, which is made on first use.
    pub fn key(&self, name: &str) -> String {
        let path = self.home.join(format!("{name}.key"));
        if !path.exists() {
            let key = private_key(name);
            key.write_openssh_file(&path, ssh_key::LineEnding::LF).unwrap();
            key.public_key().write_openssh_file(path.with_added_extension("pub")).unwrap();
        }
        path.display().to_string()
    }

    pub fn add_signer(&self, name: &str, roles: &str) {
        self.run(&format!("signers add {name} {}.pub --role {roles}", self.key(name))).ok();
    }

    pub fn commit(&self) -> String {
        self.git("add --all");
        self.git("commit --quiet --allow-empty --message change");
        self.git("rev-parse HEAD")
    }

    /// Commits a small change, and writes passing tests for it.
    pub fn advance(&self) -> String {
        self.write("CHANGES", fastrand::u64(..).to_string());
        let commit = self.commit();
        self.tests("a b");
        commit
    }

    /// See `junit`.
    pub fn tests(&self, names: &str) {
        self.write("reports/junit.xml", junit(names));
    }

    pub fn check_as(&self, signer: &str) -> Output {
        self.run(&format!("check --key {}", self.key(signer)))
    }

    /// `action` is `approve`, `override` or `withdraw`, with any options.
    pub fn sign(&self, action: &str, signer: &str) -> Output {
        Output::of(self.gate(&format!("{action} --key {}", self.key(signer))).args(["--reason", REASON]))
    }

    #[track_caller]
    pub fn release(&self, tag: &str) {
        self.run("check").ok().says("ecorded as");
        self.run(&format!("tag {tag}")).ok();
    }

    /// `tag`, in a clone that has no key.
    pub fn tag_without_key(&self, arguments: &str) -> Output {
        let mut command = self.gate(&format!("tag {arguments}"));
        Output::of(command.envs([
            ("GIT_CONFIG_COUNT", "1"),
            ("GIT_CONFIG_KEY_0", "releaseGate.key"),
            ("GIT_CONFIG_VALUE_0", ""),
        ]))
    }

    /// What `verify` says of one release.
    #[track_caller]
    pub fn audit(&self, tag: &str) -> Value {
        self.run(&format!("verify {tag} --format json")).json()["releases"][0].take()
    }

    /// Runs `work` as if this clone had never heard of these tags.
    pub fn without_tags<T>(&self, tags: &str, work: impl FnOnce() -> T) -> T {
        let ids = self.git(&format!("rev-parse {tags}"));
        self.git(&format!("tag --delete {tags}"));
        let result = work();
        for (tag, id) in tags.split(' ').zip(ids.lines()) {
            self.git(&format!("-c core.hooksPath=/dev/null tag {tag} {id}"));
        }
        result
    }

    /// Replaces the signers `ci{old}` and `qa{old}` with `ci{new}` and `qa{new}`, and commits.
    pub fn replace_keys(&self, old: &str, new: &str) -> String {
        for (name, roles) in [("ci", "decide"), ("qa", "approve,override")] {
            self.add_signer(&format!("{name}{new}"), roles);
            self.run(&format!("signers remove {name}{old}")).ok();
        }
        self.advance()
    }

    pub fn use_key(&self, name: &str) {
        self.git(&format!("config releaseGate.key {}", self.key(name)));
    }

    /// Replaces the keys as `replace_keys` does, has `qa{old}` approve that, and uses the new key from then on.
    #[track_caller]
    pub fn rotate(&self, old: &str, new: &str) {
        self.replace_keys(old, new);
        self.sign("approve", &format!("qa{old}")).ok().says("now in force");
        self.use_key(&format!("ci{new}"));
    }

    /// A release that needs, and gets, the approval of `qa`.
    #[track_caller]
    pub fn release_approved(&self, tag: &str) {
        self.run("check").exits(3);
        self.run(&format!("tag {tag}")).exits(1);
        self.sign("approve", "qa").ok();
        self.run(&format!("tag {tag}")).ok();
    }

    /// Asserts that HEAD cannot become a verifying release, with the tool or behind its back.
    #[track_caller]
    pub fn cannot_release(&self, tag: &str, code: &str) {
        assert_eq!(self.run(&format!("status --as {tag} --format json")).fails().json()["obstacles"][0]["code"], code);
        self.run(&format!("tag {tag}")).refuses(code);
        self.git(&format!("tag {tag}"));
        let audit = self.run(&format!("verify {tag} --format json")).fails().json();
        assert_eq!(audit["releases"][0]["obstacles"][0]["code"], code);
        self.git(&format!("tag --delete {tag}"));
    }

    /// Every object in the repository, as text.
    pub fn stored(&self) -> String {
        self.git("cat-file --batch-all-objects --batch")
    }

    pub fn decision(&self, arguments: &str) -> Value {
        self.run(&format!("check --format json {arguments}")).json()
    }

    /// Makes a bare `origin` that has this clone's branches.
    pub fn server(&self) -> Self {
        let server = self.beside("server.git");
        server.git(&format!("init --bare --object-format={}", self.git("rev-parse --show-object-format")));
        self.git(&format!("remote add origin {}", server.dir.display()));
        self.git("push --all origin");
        server
    }

    pub fn publish(&self) {
        self.run("sync").ok();
        self.git("push origin main --tags");
    }

    /// Has no records until it syncs.
    pub fn fresh_clone(&self, name: &str) -> Self {
        let clone = self.beside(name);
        clone.git("clone --no-local ../server.git .");
        clone
    }

    pub fn note(&self, revision: &str) -> Vec<String> {
        self.git(&format!("notes --ref {NOTES} show {revision}")).lines().map(str::to_owned).collect()
    }

    pub fn set_note(&self, revision: &str, lines: &[String]) {
        self.write("../note", lines.join("\n") + "\n");
        self.git(&format!("notes --ref {NOTES} add --force --file ../note {revision}"));
    }

    /// One file of the entry at this commit of the ledger.
    pub fn entry_file(&self, commit: &str, name: &str) -> String {
        self.git(&format!("show {commit}:{name}"))
    }

    /// Puts a copy of the entry at `model` on top of the ledger, edited and signed again, with these `records` if any.
    pub fn forge_entry(&self, model: &str, signer: &str, records: &[String], edit: impl FnOnce(&mut Value)) {
        let line = self.forge(&self.entry_file(model, "entry"), signer, |entry| {
            if !records.is_empty() {
                entry["predicate"]["records"] = records.iter().map(|line| record_id(line)).collect();
            }
            edit(&mut entry["predicate"]);
        });
        self.write("../entry", line + "\n");
        self.write("../records", records.join("\n") + "\n");
        let files = if records.is_empty() { "entry" } else { "entry records" };
        self.sh(&format!(
            "export GIT_INDEX_FILE=../entry-index; git read-tree {model}
             for name in {files}; do git update-index --add --cacheinfo 100644,$(git hash-object -w ../$name),$name; done
             git update-ref {LEDGER} $(git commit-tree -m \"$(git log -1 --format=%s {model})\" -p {LEDGER} $(git write-tree))"
        ))
        .ok();
    }

    /// A record's line with its statement edited, and properly signed again.
    pub fn forge(&self, line: &str, signer: &str, edit: impl FnOnce(&mut Value)) -> String {
        use ed25519_dalek::Signer;
        let mut statement = statement(line);
        edit(&mut statement);
        let (payload, key) = (statement.to_string(), ssh_key::PrivateKey::read_openssh_file(self.key(signer)).unwrap());
        let signing = ed25519_dalek::SigningKey::try_from(key.key_data().ed25519().unwrap()).unwrap();
        let signature =
            signing.sign(format!("DSSEv1 28 application/vnd.in-toto+json {} {payload}", payload.len()).as_bytes());
        let signatures = [json!({ "keyid": key.fingerprint(Default::default()).to_string(),
                "sig": BASE64.encode(signature.to_bytes()) })];
        json!({ "payloadType": "application/vnd.in-toto+json", "payload": BASE64.encode(payload),
            "signatures": signatures })
        .to_string()
    }
}

/// The same name always gives the same key.
pub fn private_key(name: &str) -> ssh_key::PrivateKey {
    let mut seed = [0; 32];
    seed[..name.len()].copy_from_slice(name.as_bytes());
    ssh_key::PrivateKey::from(ssh_key::private::Ed25519Keypair::from_seed(&seed))
}

pub fn sha256(text: &str) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(text))
}

pub fn decode(text: &Value) -> Vec<u8> {
    BASE64.decode(text.as_str().unwrap()).unwrap()
}

pub fn statement(line: &str) -> Value {
    serde_json::from_slice(&decode(&serde_json::from_str::<Value>(line).unwrap()["payload"])).unwrap()
}

pub fn record_id(line: &str) -> String {
    sha256(&String::from_utf8(decode(&serde_json::from_str::<Value>(line).unwrap()["payload"])).unwrap())
}

/// Rewrites a decision to say that every gate was met.
pub fn claim_go(statement: &mut Value) {
    statement["predicate"]["verdict"] = json!("go");
    statement["predicate"]["gates"].as_array_mut().unwrap().iter_mut().for_each(|gate| gate["status"] = json!("met"));
}

pub fn basic_criteria() -> Value {
    json!({ "inputs": { "junit": ["reports/*.xml"] }, "tests": { "minPassRate": 100 } })
}

/// Tests of the class `C`, or of the one before a `:`. `!a` failed, `-a` was skipped, `~a` is flaky.
pub fn junit(names: &str) -> String {
    let case = |name: &str| {
        let child = [('!', "<failure/>"), ('-', "<skipped/>"), ('~', "<flakyFailure/>")]
            .iter()
            .find(|(mark, _)| name.starts_with(*mark))
            .map_or("", |(_, child)| child);
        let name = name.trim_start_matches(['!', '-', '~']);
        let (class, name) = name.split_once(':').unwrap_or(("C", name));
        format!("<testcase classname=\"{class}\" name=\"{name}\">{child}</testcase>\n")
    };
    format!(
        "<testsuites><testsuite name=\"suite\">\n{}</testsuite></testsuites>\n",
        names.split_whitespace().map(case).collect::<String>()
    )
}

/// `count` passing tests, for `junit`.
pub fn many(count: usize) -> String {
    (0..count).map(|index| format!("t{index} ")).collect()
}

/// One record. Each character of `lines` is a line: `1` ran, `0` did not, `.` is not executable.
pub fn lcov(path: &str, lines: &str) -> String {
    let lines =
        (1..).zip(lines.chars()).filter(|(_, hits)| *hits != '.').map(|(line, hits)| format!("DA:{line},{hits}\n"));
    format!("SF:{path}\n{}end_of_record\n", lines.collect::<String>())
}

#[track_caller]
pub fn gate<'a>(decision: &'a Value, id: &str) -> &'a Value {
    decision["gates"]
        .as_array()
        .unwrap()
        .iter()
        .find(|gate| gate["id"] == id)
        .unwrap_or_else(|| panic!("no gate {id} in {decision:#}"))
}

#[track_caller]
pub fn assert_gate(decision: &Value, id: &str, status: &str) {
    assert_eq!(gate(decision, id)["status"], status, "{:#}", gate(decision, id));
}
