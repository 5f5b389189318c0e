//! Signing keys: where they come from, which kinds sign, and the `signers` command.

use std::process::Stdio;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD as BASE64, URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn the_flag_beats_the_variable_which_beats_git_config() {
    let scratch = Scratch::released();
    let with = |text: &str, arguments: &str| Output::of(scratch.gate(arguments).env("RELEASE_GATE_KEY", text));
    let [ci, qa] = ["ci", "qa"].map(|name| scratch.read(&scratch.key(name)));
    with(&qa, "check").exits(2).says("does not have the role");
    with("hunter2", "check").exits(2).says("RELEASE_GATE_KEY does not hold").lacks("hunter2");
    with(&qa, &format!("check --key {}", scratch.key("ci"))).ok().says("Recorded");
    with(" ", "check").ok().says("Already recorded");
    with(&format!("{}\r\n\r\n", ci.replace('\n', "\r\n")), "check").ok().says("Already recorded");
}

#[test]
fn the_variable_may_hold_base64_or_a_path() {
    let scratch = Scratch::released();
    let with = |text: &str| Output::of(scratch.gate("check").env("RELEASE_GATE_KEY", text));
    let [ci, qa] = ["ci", "qa"].map(|name| scratch.read(&scratch.key(name)));
    with(&BASE64.encode(&qa)).exits(2).says("does not have the role");
    with(&scratch.key("qa")).exits(2).says("does not have the role");
    with(&BASE64.encode(&ci)).ok().says("Recorded");
    with(&scratch.key("ci")).ok().says("Already recorded");
    with(&ci.replace('\n', " ")).exits(2).says("has lost its line breaks");
}

#[test]
fn no_argument_that_holds_a_private_key_is_shown() {
    let scratch = Scratch::released();
    let text = scratch.read(&scratch.key("ci"));
    let secret = text.lines().nth(3).unwrap();
    let body: String = text.lines().filter(|line| !line.starts_with('-')).collect();
    for command in [
        r#"check --key "$TEXT""#,
        r#"check --key="$TEXT""#,
        "check --key $TEXT",
        r#"signers add ci "$TEXT" --role decide"#,
        r#"signers add --role decide -- ci "$TEXT""#,
        r#"approve --reason="$TEXT""#,
        r#"verify "$BODY""#,
        r#"init --key "$ENCODED""#,
        r#"run -- "$TEXT""#,
    ] {
        let mut shell = scratch.command("bash");
        shell.args(["-c", &format!("release-gate {command}")]);
        shell.env("TEXT", &text).env("BODY", &body).env("ENCODED", BASE64.encode(&text));
        Output::of(&mut shell).exits(2).says("holds the text of a private key").lacks(secret).lacks("LS0t");
    }
    Output::of(scratch.gate("run -- test -n").arg(&text)).ok().lacks(secret);
    scratch.run("check").ok();
    let reason = "The PRIVATE KEY was found in a log.";
    Output::of(scratch.gate(&format!("withdraw v1 --key {}", scratch.key("qa"))).args(["--reason", reason])).ok();
}

#[test]
fn every_form_of_envelope_that_dsse_allows_counts() {
    let scratch = Scratch::released();
    // Question marks make sure that the two alphabets differ.
    scratch.run("check --label ??????").ok();
    let original: Value = serde_json::from_str(&scratch.note("HEAD")[0]).unwrap();
    let own = &original["signatures"][0];
    let url_safe = |text: &Value| json!(URL_SAFE_NO_PAD.encode(decode(text)));
    let status_with = |payload: &Value, signatures: Value| {
        let envelope = json!({ "payloadType": original["payloadType"], "payload": payload, "signatures": signatures });
        scratch.set_note("HEAD", &[envelope.to_string()]);
        scratch.run("status")
    };
    let (payload, wrong) = (&original["payload"], BASE64.encode([7; 64]));
    assert!(url_safe(payload).as_str().unwrap().contains('_'));
    status_with(&url_safe(payload), json!([{ "keyid": own["keyid"], "sig": url_safe(&own["sig"]) }])).ok();
    for keyid in [Value::Null, json!(""), json!("another tool's id")] {
        status_with(payload, json!([{ "sig": wrong }, { "keyid": keyid, "sig": own["sig"] }])).ok();
        status_with(payload, json!([{ "keyid": keyid, "sig": wrong }])).refuses("untrusted-decision");
    }
    let by_approver: Value = serde_json::from_str(&scratch.forge(&original.to_string(), "qa", |_| ())).unwrap();
    let unnamed = json!([{ "sig": by_approver["signatures"][0]["sig"] }]);
    status_with(&by_approver["payload"], unnamed).refuses("untrusted-decision").says("lacks the role");
}

const FIDO_PROVIDER: &str = "/usr/lib/openssh/regress/misc/sk-dummy/sk-dummy.so";

const HSM: &str = "/usr/lib/softhsm/libsofthsm2.so";

/// A real ssh-agent, and a shell that can reach it, the dummy FIDO device and SoftHSM.
struct WithAgent {
    scratch: Scratch,
    agent: std::process::Child,
}

impl WithAgent {
    fn start() -> Self {
        let scratch = Scratch::repository();
        scratch.write("../hsm.conf", format!("directories.tokendir = {}\n", scratch.beside("tokens").dir.display()));
        scratch.write("../askpass", "#!/bin/sh\necho 1234\n");
        scratch.sh("chmod +x ../askpass").ok();
        let mut command = scratch.command("ssh-agent");
        command.args(["-D", "-P", "/usr/lib/*", "-a"]).arg(scratch.home.join("agent"));
        let mut agent =
            command.env("SOFTHSM2_CONF", scratch.home.join("hsm.conf")).stdout(Stdio::piped()).spawn().unwrap();
        // The agent prints its socket once it listens.
        std::io::Read::read_exact(agent.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        Self { scratch, agent }
    }

    fn sh(&self, script: &str) -> Output {
        self.scratch.sh(&format!(
            "export SSH_AUTH_SOCK=~/agent SOFTHSM2_CONF=~/hsm.conf SSH_SK_PROVIDER={FIDO_PROVIDER} \
             SSH_ASKPASS=~/askpass SSH_ASKPASS_REQUIRE=force; {script}"
        ))
    }

    /// Trust starts with `../key.pub` as the only signer.
    fn adopt(&self) {
        self.scratch.criteria(&basic_criteria());
        self.sh("release-gate signers add pat ../key.pub --role decide,approve").ok();
        self.scratch.advance();
    }

    /// Signs each of a release's records with this file, and audits them with no agent and no device.
    #[track_caller]
    fn release_with(&self, key: &str, tag: &str) {
        self.scratch.advance();
        for command in ["check", "approve --reason 'Looks fine.'", &format!("tag {tag}")] {
            self.sh(&format!("release-gate {command} --key {key}")).ok();
        }
        self.scratch.run(&format!("verify {tag}")).ok().says("Approved by pat").lacks("Ignored");
    }
}

impl Drop for WithAgent {
    fn drop(&mut self) {
        self.agent.kill().and_then(|()| self.agent.wait()).unwrap();
    }
}

#[test]
#[ignore = "needs OpenSSH and its dummy FIDO provider"]
fn every_kind_of_key_signs_from_a_file_and_from_the_agent() {
    for kind in ["ed25519", "ecdsa -b 256", "ecdsa -b 384", "rsa -b 2048", "ed25519-sk", "ecdsa-sk"] {
        let shell = WithAgent::start();
        shell.sh(&format!("ssh-keygen -q -N '' -f ../key -t {kind}")).ok();
        shell.adopt();
        shell.release_with("../key", "v1");
        shell.sh("ssh-add ../key; rm ../key").ok();
        shell.release_with("../key.pub", "v2");

        let scratch = &shell.scratch;
        scratch.advance();
        shell.sh("release-gate check --key ../key.pub").ok();
        scratch.run("status").ok();
        let note = scratch.note("HEAD");
        let mut envelope: Value = serde_json::from_str(&note[0]).unwrap();
        envelope["payload"] = BASE64.encode([decode(&envelope["payload"]), b" ".to_vec()].concat()).into();
        scratch.set_note("HEAD", &[envelope.to_string()]);
        scratch.run("status").exits(1).says("changed after it was signed");
    }
}

#[test]
#[ignore = "needs OpenSSH and gpg-agent"]
fn every_kind_of_key_signs_through_gpg_agent() {
    // It answers every prompt with an empty passphrase.
    const PINENTRY: &str = "#!/bin/sh\necho OK; while read -r _; do echo OK; done\n";
    // The agent outlives its command for a while, and must not hold the test's pipes open.
    const UNDER_AGENT: &str = "gpg-agent --homedir ~/gpg --pinentry-program ~/pinentry --enable-ssh-support --daemon \
                               sh ../release >../said 2>&1; cat ../said";
    for kind in ["ed25519", "ecdsa -b 256", "rsa -b 2048"] {
        let scratch = Scratch::repository();
        scratch.write("../pinentry", PINENTRY);
        scratch.sh(&format!("chmod +x ../pinentry; mkdir -m 700 ../gpg; ssh-keygen -q -N '' -f ../key -t {kind}")).ok();
        scratch.criteria(&basic_criteria());
        scratch.run("signers add pat ../key.pub --role decide,approve").ok();
        scratch.advance();
        scratch.write("../release", "ssh-add ../key && rm ../key && release-gate check --key ../key.pub");
        scratch.sh(UNDER_AGENT).says("signed by pat");
        scratch.run("status").ok();
    }
}

#[test]
#[ignore = "needs OpenSSH and its dummy FIDO provider"]
fn a_fido_signature_counts_only_with_a_touch_and_only_for_this_program() {
    for (options, namespace, status) in
        [("", "release-gate", 0), ("", "git", 1), ("-O no-touch-required", "release-gate", 1)]
    {
        let shell = WithAgent::start();
        let scratch = &shell.scratch;
        shell.sh(&format!("ssh-keygen -q -N '' -f ../key -t ed25519-sk {options}")).ok();
        scratch.add_signer("ci", "decide");
        shell.adopt();
        if !options.is_empty() {
            shell.sh("release-gate check --key ../key").exits(2).says("signed without a touch");
        }
        scratch.check_as("ci").ok();
        let mut envelope: Value = serde_json::from_str(&scratch.note("HEAD")[0]).unwrap();
        let payload = String::from_utf8(decode(&envelope["payload"])).unwrap();
        scratch.write("../signed", format!("DSSEv1 28 application/vnd.in-toto+json {} {payload}", payload.len()));
        let signature = shell.sh(&format!("ssh-keygen -Y sign -n {namespace} -f ../key < ../signed")).ok().stdout;
        envelope["signatures"] = json!([{ "sig": BASE64.encode(signature) }]);
        scratch.set_note("HEAD", &[envelope.to_string()]);
        scratch.run("status").exits(status);
    }
}

#[test]
#[ignore = "needs OpenSSH, SoftHSM and OpenSC"]
fn a_key_that_never_leaves_an_hsm_signs() {
    for kind in ["EC:prime256v1", "EC:secp384r1", "rsa:2048"] {
        let shell = WithAgent::start();
        shell.sh("softhsm2-util --init-token --free --label release --pin 1234 --so-pin 5678").ok();
        shell.sh(&format!("pkcs11-tool --module {HSM} --login --pin 1234 --keypairgen --key-type {kind} --id 01")).ok();
        shell.sh(&format!("ssh-add -s {HSM}; ssh-add -L > ../key.pub")).ok();
        shell.adopt();
        shell.release_with("../key.pub", "v1");
    }
}

#[test]
#[ignore = "needs OpenSSH"]
fn an_agent_that_does_not_sign_is_told_by_its_cause() {
    let shell = WithAgent::start();
    shell.sh("ssh-keygen -q -N 1234 -f ../key -t ed25519; ssh-keygen -q -N '' -f ../other -t ed25519").ok();
    shell.adopt();
    let check = |key: &str| shell.sh(&format!("release-gate check --key {key}"));
    shell.scratch.run("check --key ../key.pub").exits(2).says("SSH_AUTH_SOCK is not set");
    shell.sh("ssh-add ../other").ok();
    check("../key.pub").exits(2).says("does not hold this key").says("ssh-add");
    check("../key").exits(2).says("has a passphrase");
    shell.sh("ssh-add ../key; ssh-add -x").ok();
    check("../key.pub").exits(2).says("locked").says("ssh-add -X");
    shell.sh("ssh-add -X").ok();
    check("../key").ok().says("Recorded");
}

#[test]
#[ignore = "needs OpenSSH and OpenSSL"]
fn a_key_that_cannot_be_used_is_told_by_its_cause() {
    let scratch = Scratch::released();
    let keygen = "ssh-keygen -q -N '' -f ../key";
    for (make, cause) in [
        ("openssl genpkey -algorithm ed25519 -out ../key".into(), "PKCS#8"),
        (format!("{keygen} -t ecdsa -m PEM"), "OpenSSL's old PEM format"),
        (format!("{keygen} -t rsa -b 1024"), "an RSA key of 1024 bits"),
        (format!("{keygen} -t ecdsa -b 521"), "ecdsa-sha2-nistp521"),
        (format!("{keygen} -t ecdsa -m PKCS8"), "ssh-keygen -p -f COPY"),
    ] {
        scratch.sh(&format!("rm -f ../key; {make}")).ok();
        scratch.run("check --key ../key").exits(2).says(cause);
    }
    scratch.sh("ssh-keygen -p -N '' -f ../key").ok();
    scratch.run("signers add converted ../key --role decide").ok();
}

#[test]
#[ignore = "needs OpenSSH"]
fn signers_are_added_listed_and_removed() {
    let scratch = Scratch::adopted();
    scratch.sh("ssh-keygen -q -t ed25519 -N '' -f ../new; ssh-keygen -q -t ecdsa -b 521 -N '' -f ../other").ok();
    scratch.run("signers add new ../new.pub --role approve --role decide").ok();
    let fingerprint = scratch.sh("ssh-keygen -lf ../new.pub | cut -d' ' -f2").stdout;
    scratch.run("signers list").ok().says(fingerprint.trim()).says("decide, approve");
    scratch.run("signers add again ../new --role decide").exits(2).says("already listed, as new");
    scratch.run("signers add other ../other.pub --role decide").exits(2).says("Ed25519");
    scratch.run("signers remove nobody").exits(2).says("ci, qa, new");
    scratch.run("signers remove new").ok();
    scratch.run("signers remove qa").ok().says("Nobody has the role `approve`");
    scratch.write(
        ".release-gate/signers.json",
        "{ \"signers\": [\n{ \"name\": \"a\", \"key\": \"x\", \"roles\": [\"decide\"] }] }",
    );
    scratch.run("check").exits(2).says("signers.json:2: not an OpenSSH public key");
}
