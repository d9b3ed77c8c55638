//! Defines the subcommands, their arguments and their help.

use clap::{Arg, ArgAction, Command};

use super::flags::Flag;

pub fn create_command(flags: &[Flag]) -> Command {
    let switch =
        |name: &'static str, help| Arg::new(name).long(name).action(ArgAction::SetTrue).overrides_with(name).help(help);
    let config_file = Arg::new("configFile").help("The config file. Default: hotmut.config.*, then StrykerJS's names");
    let diff = switch("diff-from-stdin", "Test only the mutants on the lines that a diff on standard input changes");
    let config_flag = config_file.clone().id("configFlag").long("configFile").value_name("path");
    // For the subcommands that have positional arguments of their own.
    let with_config_flag =
        |name, about| Command::new(name).about(about).arg(&config_flag).args(flags.iter().map(Flag::to_arg)).arg(&diff);
    let with_options =
        |name, about| with_config_flag(name, about).arg(config_file.clone().conflicts_with("configFlag"));
    let watch = switch("watch", "Test again after each save, and show the verdicts that have changed");
    let watch = watch.short('w').conflicts_with("diff-from-stdin");
    let style = Arg::new("style").long("style").value_parser(["plain", "html", "json", "markdown", "sarif", "github"]);
    let section = Arg::new("section").long("section").action(ArgAction::Append).value_delimiter(',');
    let section = section.value_name("name").value_parser(crate::report::list_section_names());
    let port = Arg::new("port").long("port").value_parser(clap::value_parser!(u16));
    let subcommands = [
        with_options("run", "Test the mutants (the default)").arg(&watch),
        with_options("list", "Print the mutants without running tests")
            .arg(switch("json", "Print a report whose mutants are Pending")),
        with_options("report", "Report the stored verdicts without running tests")
            .arg(style.help("The output format. Default: plain, unless --reporters is given"))
            .arg(section.help("A section to show. It can be repeated")),
        with_config_flag("explain", "Show a mutant's edit, why it is undetected, its tests and sample values")
            .arg(Arg::new("name").value_name("id | file:line").required(true).help("The mutants to explain"))
            .arg(switch("json", "Print the explanation as JSON"))
            .arg(switch("patch", "Print only the edit, for \"git apply\"").conflicts_with("json"))
            .arg(switch("no-values", "Record no sample values, and so run no test if the stored verdict is valid")),
        with_config_flag("merge", "Merge the reports or stores of shards, and run the reporters")
            .arg(Arg::new("paths").num_args(1..).required(true).help("JSON reports, or state.db files")),
        Command::new("init")
            .about("Write a config file for this project")
            .arg(switch("yes", "Accept the detected settings without prompts").short('y'))
            .arg(Arg::new("format").long("format").value_parser(["json", "mjs"]).help("Default: json")),
        Command::new("serve")
            .about("Serve the Mutation Server Protocol to an editor")
            .arg(Arg::new("channel").required(true).value_parser(["stdio", "socket"]))
            .arg(port.help("The socket's port. Default: a free one"))
            .arg(Arg::new("address").long("address").help("The socket's host. Default: localhost"))
            .arg(Arg::new("run").num_args(1..).last(true).value_name("args").help("The arguments of \"hotmut run\"")),
        with_options("mcp", "Serve the Model Context Protocol to a coding agent, on standard input and output"),
        with_options("runServer", "Serve on a free port, and print it as JSON").hide(true),
    ];
    with_options("hotmut", "Mutation testing for JavaScript and TypeScript")
        .arg(watch)
        .version(env!("CARGO_PKG_VERSION"))
        .args_conflicts_with_subcommands(true)
        .subcommands(subcommands)
}
