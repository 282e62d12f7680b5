//! A throwaway home with a git project in it, and an environment that knows nothing else.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::group::ProcessGroup;
use crate::{Invocation, Outcome};

/// Its methods take a path as absolute, under the home (`~/…`) or else under the project.
pub struct Sandbox {
    // Dropped in this order: what still runs is killed before its files go.
    group: ProcessGroup,
    root: TempDir,
    binaries: PathBuf,
    variables: BTreeMap<OsString, OsString>,
}

/// The folder in which cargo put the binaries that it built along with the running test.
pub fn built_binaries() -> PathBuf {
    let executable = std::env::current_exe().expect("cannot find the running executable");
    executable.ancestors().skip(1).find(|folder| !folder.ends_with("deps")).expect("it is in a folder").to_owned()
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new(&built_binaries())
    }
}

impl Sandbox {
    /// `binaries` is the folder of our executables, which goes on the `PATH`.
    pub fn new(binaries: &Path) -> Self {
        let temp = std::env::temp_dir().canonicalize().expect("cannot find the temporary folder");
        let keep = std::env::var_os("CTXBELT_LAB_KEEP").is_some();
        let root = tempfile::Builder::new().prefix("ctxbelt-").disable_cleanup(keep).tempdir_in(temp).unwrap();
        if keep {
            eprintln!("keeping the sandbox {}", root.path().display());
        }
        for folder in ["bin", "tmp", "home/project/.git/objects", "home/project/.git/refs"] {
            fs::create_dir_all(root.path().join(folder)).unwrap();
        }
        let path = [&root.path().join("bin"), binaries, Path::new("/usr/bin"), Path::new("/bin")];
        let path = std::env::join_paths(path).unwrap();

        let mut sandbox =
            Self { group: ProcessGroup::new(), root, binaries: binaries.to_owned(), variables: BTreeMap::new() };
        sandbox.set_env("PATH", path);
        sandbox.set_env("HOME", sandbox.home());
        sandbox.set_env("TMPDIR", sandbox.root().join("tmp"));
        sandbox.set_env("TZ", "UTC");
        sandbox.write(".git/HEAD", "ref: refs/heads/main\n");
        sandbox
    }

    /// The folder above the home.
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    pub fn home(&self) -> PathBuf {
        self.root().join("home")
    }

    pub fn project(&self) -> PathBuf {
        self.home().join("project")
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        match path.as_ref().strip_prefix("~") {
            Ok(rest) => self.home().join(rest),
            Err(_) => self.project().join(path),
        }
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes a file that can be executed.
    pub fn script(&self, path: impl AsRef<Path>, content: &str) -> PathBuf {
        // Another test's fork can inherit a file that this process has open for writing, and running the file then
        // fails with "text file busy". So a child does the writing.
        let path = self.write(path, "");
        self.prepare("tee", &[path.to_str().unwrap()]).stdin(content).run().success();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        match fs::read_to_string(&path) {
            Ok(text) => text,
            Err(error) => panic!("cannot read {}: {error}", path.display()),
        }
    }

    /// Writes a project skill whose body is `Instructions of NAME.`
    pub fn skill(&self, name: &str, description: &str) -> PathBuf {
        self.skill_in(".opencode/skills", name, description)
    }

    pub fn skill_in(&self, folder: impl AsRef<Path>, name: &str, description: &str) -> PathBuf {
        // A JSON string is a YAML string, whatever it holds.
        let frontmatter = format!("name: {}\ndescription: {}", json!(name), json!(description));
        let text = format!("---\n{frontmatter}\n---\nInstructions of {name}.\n");
        self.write(folder.as_ref().join(name).join("SKILL.md"), text)
    }

    /// Sets a variable for everything started from now on.
    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.variables.insert(name.into(), value.as_ref().to_owned());
    }

    /// Runs a program from the sandbox's `PATH` in the project, to its end.
    #[track_caller]
    pub fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Outcome {
        self.prepare(program, args).run()
    }

    /// Like [`Self::command`], for when it needs input, another folder, more variables or a terminal.
    pub fn prepare(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Invocation<'_> {
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(&self.variables);
        self.group.enrol(&mut command);
        Invocation::new(self, command).dir(self.project())
    }

    /// Replaces the paths that differ from run to run with `[PROJECT]`, `[HOME]`, `[ROOT]` and `[BIN]`.
    pub fn normalise(&self, text: &str) -> String {
        let (project, home) = (self.project(), self.home());
        [(&*project, "[PROJECT]"), (&home, "[HOME]"), (self.root(), "[ROOT]"), (&self.binaries, "[BIN]")]
            .iter()
            .fold(text.to_owned(), |text, (path, label)| text.replace(&*path.to_string_lossy(), label))
    }

    /// Puts a program from outside on the `PATH`, in place of any other of that name.
    pub(crate) fn link(&self, name: &str, program: &Path) {
        let link = self.root().join("bin").join(name);
        let _ = fs::remove_file(&link);
        symlink(program, link).unwrap();
    }
}
