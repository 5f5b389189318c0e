//! What is left to do after `init --ci`, as commands that can be pasted.

use serde_json::{Value, json};

use super::Forge;
use crate::criteria::Criteria;
use crate::evidence::EvidenceRole;
use crate::record::chain::BRANCH;
use crate::repo::Id;
use crate::words::shell_word;

/// The files, the key and the refs that the commands name.
pub struct SetupDetails<'a> {
    /// The pipeline's files, in which the user must fill in what is marked EDIT.
    pub to_edit: &'a [&'a str],
    /// The path of CI's key.
    pub key: &'a str,
    /// The commit at which trust starts, if it has started.
    pub root: Option<Id>,
    pub branch: &'a str,
    pub criteria: &'a Criteria,
}

impl SetupDetails<'_> {
    /// The root of trust, as a word for the shell. Trust that has not started will start at the commit that the first
    /// step makes.
    fn pin(&self) -> String {
        self.root.map_or(r#""$(git rev-parse HEAD)""#.into(), |root| root.to_string())
    }

    /// The pattern of the release tags, cut at its first wildcard, because forges know only `*`.
    fn tags(&self) -> String {
        format!("{}*", self.criteria.tags().split(['*', '?', '[', '{']).next().unwrap_or_default())
    }
}

/// The steps that are left to the user, as lines of text. The commands among them are indented.
pub fn steps(forge: Forge, details: &SetupDetails) -> Vec<String> {
    let mut lines = Vec::new();
    let mut step = |words: &str, commands: Vec<String>| {
        lines.extend([String::new(), words.to_owned()]);
        lines.extend(commands.into_iter().map(|command| format!("  {command}")));
    };
    let agree = match details.root {
        Some(_) => r#"release-gate approve --reason "CI gets a key of its own.""#,
        None => "release-gate run; release-gate check --fail-on never",
    };
    let add = format!("git add .release-gate {}", details.to_edit.join(" "));
    let commit =
        [&add, r#"git commit --message "Gate releases in CI""#, agree, "git push", "release-gate sync --protect"];
    let edit =
        format!("1. Fill in what is marked EDIT in {}. Then, on {}:", details.to_edit.join(" and "), details.branch);
    step(ARCHIVE_NOTE, Vec::new());
    step(&edit, commit.map(str::to_owned).into());
    let (key, protection, plans) = match forge {
        Forge::Github => (github_key(details), github_protection(details), GITHUB_PLANS),
        Forge::Gitlab => (gitlab_key(details), gitlab_protection(details), GITLAB_PLANS),
    };
    step("2. Give CI its key, and the commit at which trust starts:", key);
    step("3. Protect the release tags and the ledger:", protection);
    step(plans, Vec::new());
    lines
}

const ARCHIVE_NOTE: &str = "The pipeline downloads release-gate from an address of yours, since none is published yet. \
    `packaging/build`, in its sources, makes the archive; put that where CI can reach it.";
const GITHUB_PLANS: &str = "A private repository on GitHub Free has no environments and no rulesets. There, leave out \
    --env and the `gh api` commands. The pipeline works all the same, but anyone who can push can read CI's key.";
const GITLAB_PLANS: &str = "All of this works on GitLab Free. Only maintainers can then release.";

fn gh_api(method: &str, path: &str, body: &Value) -> String {
    format!(
        "echo {} | gh api --method {method} 'repos/{{owner}}/{{repo}}/{path}' --input -",
        shell_word(&body.to_string())
    )
}

fn github_key(details: &SetupDetails) -> Vec<String> {
    let policy = json!({ "deployment_branch_policy": { "protected_branches": false, "custom_branch_policies": true } });
    vec![
        gh_api("PUT", "environments/release-gate", &policy),
        gh_api("POST", "environments/release-gate/deployment-branch-policies", &json!({ "name": details.branch })),
        format!("gh secret set RELEASE_GATE_KEY --env release-gate < {}", shell_word(details.key)),
        format!("gh variable set RELEASE_GATE_TRUST --body {}", details.pin()),
    ]
}

/// Only a deploy key can be let past a tag ruleset, and the workflow's own token cannot.
fn github_protection(details: &SetupDetails) -> Vec<String> {
    let ruleset = |name: &str, target: &str, pattern: &str, rules: &[&str], bypass: Value| {
        let conditions = json!({ "ref_name": { "include": [pattern], "exclude": [] } });
        let rules: Value = rules.iter().map(|rule| json!({ "type": rule })).collect();
        let body = json!({
            "name": name, "target": target, "enforcement": "active", "conditions": conditions, "rules": rules,
            "bypass_actors": bypass,
        });
        gh_api("POST", "rulesets", &body)
    };
    let (tagger, tags) = (shell_word(&format!("{}-tags", details.key)), format!("refs/tags/{}", details.tags()));
    let deploy_keys = json!([{ "actor_id": null, "actor_type": "DeployKey", "bypass_mode": "always" }]);
    vec![
        format!(
            "ssh-keygen -q -t ed25519 -N '' -f {tagger} && gh repo deploy-key add {tagger}.pub \
             --allow-write --title release-gate"
        ),
        format!("gh secret set RELEASE_TAG_KEY --env release-gate < {tagger}"),
        ruleset("Release tags", "tag", &tags, &["creation", "update", "deletion"], deploy_keys),
        ruleset(
            "Release ledger",
            "branch",
            BRANCH,
            &["deletion", "non_fast_forward", "required_linear_history"],
            json!([]),
        ),
    ]
}

fn gitlab_key(details: &SetupDetails) -> Vec<String> {
    let settings = "--field ci_push_repository_for_job_token_allowed=true \
                    --field ci_pipeline_variables_minimum_override_role=no_one_allowed";
    let mut commands = vec![
        format!(
            "base64 < {} | tr -d '\\n' | glab variable set RELEASE_GATE_KEY --protected --masked --scope release-gate",
            shell_word(details.key)
        ),
        format!("glab variable set RELEASE_GATE_TRUST {} --protected", details.pin()),
        format!("glab api --method PUT projects/:id {settings}"),
    ];
    if !details.criteria.patterns(EvidenceRole::REVIEWS).is_empty() {
        commands.push(
            "glab variable set REVIEWS_TOKEN --protected --masked --scope release-gate # Paste a read_api token."
                .into(),
        );
    }
    commands
}

/// Level 30 is a developer's, and 40 a maintainer's.
fn gitlab_protection(details: &SetupDetails) -> Vec<String> {
    let (tags, ledger) = (shell_word(&format!("name={}", details.tags())), BRANCH.trim_start_matches("refs/heads/"));
    let levels = "--field push_access_level=30 --field merge_access_level=0 --field allow_force_push=false";
    vec![
        format!("glab api --method POST projects/:id/protected_tags --raw-field {tags} --field create_access_level=40"),
        format!("glab api --method POST projects/:id/protected_branches --raw-field name={ledger} {levels}"),
    ]
}
