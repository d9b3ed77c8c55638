//! The write policy, on real directories and without child processes.

use std::os::unix::fs::symlink;

use super::policy::{Role, WriteLog, WritePolicy, Writer};
use super::resolved_access::ResolvedAccess;
use crate::platform::{Access, Operation};
use crate::sandbox::fixture::Fixture;

#[test]
fn a_mutant_writes_only_its_sandbox_and_what_unmutated_tests_wrote() {
    use Operation::*;
    let fixture = Fixture::new(&["project/a", "project/log", "sandbox/a", "out/log", "out/other", "elsewhere/a"]);
    symlink(fixture.root.join("project"), fixture.root.join("sandbox/link")).unwrap();
    symlink(fixture.root.join("project/missing"), fixture.root.join("sandbox/dangling")).unwrap();
    let mut policy = WritePolicy::default();
    policy.protected_paths.insert(fixture.root.join("project"));
    policy.variable_paths.insert(fixture.root.join("project/log"));
    let mut is_allowed = |role, operation, name: &str| {
        let writable_sandbox = Some(fixture.root.join("sandbox"));
        let mut writer = Writer { role, writable_sandbox, worker_directory: None, log: WriteLog::default() };
        let access = ResolvedAccess::resolve(&Access { operation, path: fixture.root.join(name) }, std::process::id());
        let is_allowed = access.is_none_or(|access| policy.authorize(&mut writer, &access));
        assert_eq!(writer.log.blocked_paths.is_empty(), is_allowed);
        is_allowed
    };
    let cases = [
        (Role::Unmutated, Write, "project/a", false),
        (Role::Unmutated, Write, "project/log", true),
        (Role::Unmutated, Remove, "project/log", false),
        (Role::Unmutated, Remove, "", false),
        (Role::Unmutated, Write, "out/log", true),
        (Role::Unmutated, Modify, "elsewhere", true),
        (Role::Mutated, Create, "out/new", false),
        (Role::Unmutated, Create, "out/first", true),
        (Role::Setup, Create, "elsewhere/setup", true),
        (Role::Mutated, Create, "out/new", true),
        (Role::Mutated, Write, "out/log", true),
        (Role::Mutated, Write, "out/other", false),
        (Role::Mutated, Write, "elsewhere/setup", true),
        (Role::Mutated, Create, "elsewhere/new", false),
        (Role::Mutated, Remove, "elsewhere", false),
        (Role::Mutated, Write, "project/log", false),
        (Role::Mutated, Write, "sandbox/a", true),
        (Role::Mutated, Remove, "sandbox/link", true),
        (Role::Mutated, Modify, "sandbox/link", false),
        (Role::Mutated, Remove, "sandbox/link/a", false),
        (Role::Mutated, Write, "sandbox/link/../elsewhere/a", false),
        (Role::Mutated, Write, "sandbox/dangling", false),
        (Role::Mutated, ModifyEntry, "project/a", false),
        // The kernel fails these, or their target is a device.
        (Role::Mutated, Create, "project/a", true),
        (Role::Mutated, Remove, "project/missing", true),
        (Role::Mutated, Write, "/dev/null", true),
    ];
    for (role, operation, name, expected) in cases {
        assert_eq!(is_allowed(role, operation, name), expected, "{role:?} {operation:?} {name}");
    }
}
