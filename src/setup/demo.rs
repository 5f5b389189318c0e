//! Plays a whole release with the real program, from the data in `examples/demo`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Context, Error, Result};
use crate::record::key::Key;
use crate::record::signers::Role;

/// Each file's path in the scratch repository, and its content.
macro_rules! files {
    ($stage:literal: $($path:literal),*) => {
        &[$(($path, include_str!(concat!("../../examples/demo/", $stage, "/", $path)))),*]
    };
}

type SceneFiles = &'static [(&'static str, &'static str)];

const CRITERIA: &str = include_str!("../../examples/demo/criteria.json");
const FIRST: SceneFiles =
    files!("1-first": "src/cart.py", "reports/junit.xml", "reports/lcov.info", "reports/defects.csv");
const BROKEN: SceneFiles =
    files!("2-broken": "src/cart.py", "reports/junit.xml", "reports/lcov.info", "reports/defects.csv");
const FIXED: SceneFiles =
    files!("3-fixed": "src/cart.py", "reports/junit.xml", "reports/lcov.info", "reports/defects.csv");

/// Where the demo prints: a heading for each scene, and plain text for the rest.
pub trait Stage {
    fn scene(&mut self, heading: &str) -> Result<()>;

    fn line(&mut self, text: &str) -> Result<()>;
}

struct Demo<'a> {
    home: PathBuf,
    folder: PathBuf,
    stage: &'a mut dyn Stage,
}

/// Leaves its repositories and keys in `home`, which must be new or empty.
pub fn play(home: &Path, stage: &mut dyn Stage) -> Result<()> {
    std::fs::create_dir_all(home).context(home.display())?;
    if home.read_dir().context(home.display())?.next().is_some() {
        return Err(Error::new(format!("{} is not empty", home.display())).next("Name a new or empty folder."));
    }
    let home = dunce::canonicalize(home).context(home.display())?;
    let mut demo = Demo { folder: home.clone(), home, stage };
    demo.first_release()?;
    demo.second_release()?;
    demo.audit()
}

impl Demo<'_> {
    fn first_release(&mut self) -> Result<()> {
        self.stage.scene("1. A shop adopts release-gate. CI may decide, and the QA lead may sign off.")?;
        self.write("gitconfig", "[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n")?;
        self.git(&["init", "--bare", "server.git"])?;
        self.git(&["clone", "server.git", "shop"])?;
        self.folder = self.home.join("shop");
        for (name, roles) in [("ci", &[Role::Decide][..]), ("qa-lead", &[Role::Approve, Role::Override])] {
            let key = Key::generate(&self.home.join("keys").join(name))?;
            super::signers::add(&self.folder, name, Some(&key.public.to_string()), &[], roles)?;
        }
        self.write(".gitignore", "reports/\n")?;
        self.write(crate::criteria::PATH, CRITERIA)?;
        self.commit("Add the cart", FIRST)?;
        self.release_gate(0, &["check", "--key", "../keys/ci"])?;
        self.release_gate(0, &["tag", "v1.0.0", "--key", "../keys/ci"])
    }

    fn second_release(&mut self) -> Result<()> {
        self.stage.scene("2. The next candidate has a failing test and an open blocker, so it cannot be tagged.")?;
        self.commit("Add discounts", BROKEN)?;
        self.release_gate(1, &["check", "--key", "../keys/ci"])?;
        self.release_gate(1, &["tag", "v1.1.0"])?;
        self.stage
            .scene("3. The bug is fixed, but a coverage limit is lowered to fit the result. That takes a person.")?;
        self.write(crate::criteria::PATH, &CRITERIA.replace(r#""minLine": 90"#, r#""minLine": 80"#))?;
        self.commit("Fix discounts", FIXED)?;
        self.release_gate(3, &["check", "--key", "../keys/ci"])?;
        self.stage.scene("4. The QA lead approves, with a reason. Now it can be tagged and published.")?;
        self.release_gate(
            0,
            &[
                "approve",
                "--key",
                "../keys/qa-lead",
                "--reason",
                "The one uncovered line only raises an error, and was tried by hand.",
            ],
        )?;
        self.release_gate(0, &["tag", "v1.1.0", "--key", "../keys/ci"])?;
        self.release_gate(0, &["sync"])?;
        self.git(&["push", "origin", "main", "v1.0.0", "v1.1.0"]).map(drop)
    }

    fn audit(&mut self) -> Result<()> {
        self.stage.scene("5. An auditor has only a fresh clone.")?;
        self.git(&["clone", "../server.git", "../audit"])?;
        self.folder = self.home.join("audit");
        self.release_gate(0, &["sync", "--fetch"])?;
        self.release_gate(0, &["verify", "v1.1.0"])?;
        self.stage.scene("6. Someone moves the tag to the candidate that failed. The audit catches it.")?;
        self.git(&["tag", "--force", "v1.1.0", "HEAD~"])?;
        self.release_gate(1, &["verify", "v1.1.0"])
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.folder.join(path);
        path.parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(&path, text))
            .context(path.display())
    }

    fn commit(&self, message: &str, files: SceneFiles) -> Result<()> {
        files.iter().try_for_each(|(path, text)| self.write(path, text))?;
        self.git(&["add", "--all"])?;
        self.git(&["commit", "--message", message]).map(drop)
    }

    /// Runs a program cut off from the user's git config, keys and CI.
    fn output(&self, program: &Path, arguments: &[&str], expected: i32) -> Result<String> {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os()
            .filter(|(name, _)| ["GIT", "RELEASE_GATE"].iter().any(|start| name.to_string_lossy().starts_with(start)))
        {
            command.env_remove(name);
        }
        command
            .args(arguments)
            .current_dir(&self.folder)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_GLOBAL", self.home.join("gitconfig"))
            .env("NO_COLOR", "1");
        let output = command
            .output()
            .context(format_args!("cannot run {}", program.display()))
            .map_err(|error| error.next("The demo needs git on the PATH."))?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        match output.status.code() == Some(expected) {
            true => Ok(text),
            false => Err(Error::new(format!(
                "the demo's step `{}` ended with {}: {text}",
                arguments.join(" "),
                output.status
            ))),
        }
    }

    fn git(&self, arguments: &[&str]) -> Result<String> {
        self.output(Path::new("git"), arguments, 0)
    }

    /// Runs this program and prints what it said. It fails unless the exit code is `expected`.
    fn release_gate(&mut self, expected: i32, arguments: &[&str]) -> Result<()> {
        let words: Vec<_> = arguments
            .iter()
            .map(|word| if word.contains(' ') { format!("\"{word}\"") } else { word.to_string() })
            .collect();
        let output = self.output(&std::env::current_exe().context("cannot find this program")?, arguments, expected)?;
        self.stage.line(&format!("\n$ release-gate {}\n{output}[exit {expected}]", words.join(" ")))
    }
}
