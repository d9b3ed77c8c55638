//! The behavior that every platform must provide. The child processes are Node, which every platform has.

use std::fs::{self, FileTimes};
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use super::*;

#[test]
fn a_stream_times_out_without_losing_data_and_reports_end_of_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("s");
    let listener = IpcListener::bind(&path).unwrap();
    let mut client = IpcStream::connect(&path).unwrap();
    let mut server = listener.incoming().next().unwrap().unwrap();
    server.set_read_timeout(Some(Duration::from_millis(5))).unwrap();
    assert!(matches!(server.read(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut));
    server.set_read_timeout(None).unwrap();
    std::thread::spawn(move || client.write_all(&vec![7; 300_000]));
    let mut received = Vec::new();
    server.read_to_end(&mut received).unwrap();
    assert!(received == vec![7; 300_000]);
}

#[test]
fn a_shell_preserves_quotes_and_is_killed_with_its_children() {
    let script = r#"node -e "console.log('a  b'); setTimeout(() => console.log('running'), 30000)" && echo running"#;
    let groups = ProcessGroups::new().unwrap();
    let mut child = groups
        .spawn(create_command(&build_shell_command_line(script)).stdin(Stdio::null()).stdout(Stdio::piped()))
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "a  b");
    groups.kill(child.id());
    assert_eq!(lines.next(), None);
    assert!(!child.wait().unwrap().success());
}

#[test]
fn rewrites_a_read_only_file_and_detects_the_change_despite_an_old_modification_time() {
    let directory = tempfile::tempdir().unwrap();
    let (path, hour) = (directory.path().join("a"), Duration::from_hours(1));
    fs::write(&path, "old").unwrap();
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    with_write_permission(&path, || fs::write(&path, "new")).unwrap();
    fs::set_times(&path, FileTimes::new().set_modified(SystemTime::now() - 2 * hour)).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    assert!(fs::metadata(&path).unwrap().permissions().readonly());
    assert!(has_changed_since(&path, SystemTime::now() - hour));
    assert!(!has_changed_since(&path, SystemTime::now() + hour));
}

#[test]
fn a_link_to_a_directory_resolves_and_is_removed_without_its_target() {
    let directory = tempfile::tempdir().unwrap();
    let (target, link) = (directory.path().join("target"), directory.path().join("link"));
    fs::create_dir_all(target.join("child")).unwrap();
    symlink(&target, &link).unwrap();
    assert!(link.is_symlink() && link.join("child").exists());
    assert_eq!(dunce::simplified(&fs::read_link(&link).unwrap()), target);
    remove_entry(&link).unwrap();
    assert!(!link.exists() && target.join("child").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn landlock_denies_writes_of_a_child_outside_the_writable_directories() {
    let [writable, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let can_write = |directory: &std::path::Path| {
        let confinement =
            Confinement { writable_directories: Some(vec![writable.path().into()]), ..Confinement::default() };
        let run_shell =
            || create_command(&build_shell_command_line("echo >/dev/null >file")).current_dir(directory).output();
        spawn_confined(confinement, run_shell).unwrap().status.success()
    };
    assert_eq!([can_write(writable.path()), can_write(other.path())], [true, false]);
    fs::write(other.path().join("file"), "the calling thread is not confined").unwrap();
}
