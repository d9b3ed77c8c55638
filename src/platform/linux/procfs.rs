//! Reads process and network statistics from `/proc`.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Listing all sockets is slow, so the count of their ports is cached for this long.
const PORT_COUNT_LIFETIME: Duration = Duration::from_secs(3);

fn read_proc_file(name: &str) -> String {
    std::fs::read_to_string(format!("/proc/{name}")).unwrap_or_default()
}

/// The process group of a thread, then that of each of its ancestors below this process.
pub fn list_process_groups(thread_id: u32) -> impl Iterator<Item = u32> {
    let read_parent_and_group = |id: u32| {
        let status = (id != std::process::id()).then(|| read_proc_file(&format!("{id}/stat")))?;
        let mut fields = status.rsplit_once(") ")?.1.split(' ').skip(1).map(str::parse::<u32>);
        Some((fields.next()?.ok()?, fields.next()?.ok()?))
    };
    std::iter::successors(read_parent_and_group(thread_id), move |&(parent_id, _)| read_parent_and_group(parent_id))
        .map(|(_, group_id)| group_id)
}

/// The total time for which the main thread of a process was runnable but had no CPU.
pub fn get_run_queue_wait(process_id: u32) -> Duration {
    let statistics = read_proc_file(&format!("{process_id}/schedstat"));
    Duration::from_nanos(statistics.split(' ').nth(1).and_then(|field| field.parse().ok()).unwrap_or(0))
}

/// The fraction of the ephemeral port range that is in use. Zero if it is unknown, or if the sockets in `TIME_WAIT`
/// are too few to occupy a fraction above `threshold`.
pub fn get_ephemeral_port_usage(threshold: f64) -> f64 {
    static CACHED_PORT_COUNT: Mutex<Option<(Instant, usize)>> = Mutex::new(None);
    let parse_field = |field: Option<&str>| field.and_then(|field| field.parse::<f64>().ok()).unwrap_or(0.0);
    let statistics = read_proc_file("net/sockstat");
    let time_wait_count = parse_field(statistics.split_whitespace().skip_while(|&field| field != "tw").nth(1));
    let range = if time_wait_count > 0.0 { read_proc_file("sys/net/ipv4/ip_local_port_range") } else { String::new() };
    let range_size = parse_field(range.split_whitespace().nth(1)) - parse_field(range.split_whitespace().next());
    if range_size <= 0.0 || time_wait_count / range_size <= threshold {
        return 0.0;
    }
    // Many sockets can share a port, so `time_wait_count` is only an upper bound.
    let mut cache = crate::parallel::lock(&CACHED_PORT_COUNT);
    cache.take_if(|(count_time, _)| count_time.elapsed() > PORT_COUNT_LIFETIME);
    let (_, port_count) = cache.get_or_insert_with(|| {
        let sockets = read_proc_file("net/tcp") + &read_proc_file("net/tcp6");
        let get_local_port = |line| str::split_whitespace(line).nth(1)?.rsplit(':').next();
        (Instant::now(), sockets.lines().filter_map(get_local_port).collect::<BTreeSet<_>>().len())
    });
    *port_count as f64 / range_size
}
