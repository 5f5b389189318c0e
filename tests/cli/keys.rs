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
    Output::of(scratch.gate("check").arg(format!("--key={ci}"))).exits(2).lacks("PRIVATE KEY");
}

#[test]
#[ignore = "needs OpenSSH"]
fn a_real_agent_signs_for_a_public_key_or_a_locked_one() {
    let scratch = Scratch::released();
    let (key, socket) = (scratch.key("ci"), scratch.home.join("agent"));
    let mut agent =
        scratch.command("ssh-agent").arg("-Da").arg(&socket).stdout(std::process::Stdio::piped()).spawn().unwrap();
    // The agent prints its socket once it listens.
    std::io::Read::read_exact(agent.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    let check = |key: &str| Output::of(scratch.gate(&format!("check --key {key}")).env("SSH_AUTH_SOCK", &socket));
    let before = check(&format!("{key}.pub"));
    let added = Output::of(scratch.command("ssh-add").arg(&key).env("SSH_AUTH_SOCK", &socket));
    let public = check(&format!("{key}.pub"));
    scratch.sh(&format!("ssh-keygen -q -p -N 'open sesame' -f {key}")).ok();
    scratch.advance();
    let (locked_out, locked) = (scratch.check_as("ci"), check(&key));
    agent.kill().and_then(|()| agent.wait()).unwrap();
    before.exits(2).says("does not hold this key").says("ssh-add");
    added.ok();
    public.ok().says("Recorded");
    locked_out.exits(2).says("has a passphrase");
    locked.ok().says("Recorded");
    scratch.run("verify").ok();
}

#[test]
#[ignore = "needs OpenSSH"]
fn signers_are_added_listed_and_removed() {
    let scratch = Scratch::adopted();
    scratch.sh("ssh-keygen -q -t ed25519 -N '' -f ../new; ssh-keygen -q -t ecdsa -N '' -f ../other").ok();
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
    scratch.run("check").exits(2).says("signers.json:2: not an OpenSSH Ed25519 public key");
}
