//! The report as a self-contained HTML file, displayed by `mutation-testing-elements`.

use crate::error::{IoContext, Result};
use crate::report::render::block::Block;
use crate::report::render::html::{STYLESHEET, render_html};
use crate::report::{Report, RunContext};

/// `sections` are shown above the viewer, in its theme.
pub fn write_report(report: &Report, sections: &[Block], context: &RunContext) -> Result<()> {
    let viewer_path = &context.host.report_viewer;
    let viewer =
        std::fs::read_to_string(viewer_path).with_action("read", viewer_path)?.replace("</script", "<\\/script");
    // With `<` escaped, text from the project cannot close the script element.
    let data = report.to_json().replace('<', "\\u003c");
    let (style, sections) = match sections {
        [] => Default::default(),
        _ => (
            format!("<style>\n{STYLESHEET}</style>\n"),
            format!("<main id=\"sections\">\n{}</main>\n", render_html(sections)),
        ),
    };
    let page = format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
{style}<script>{viewer}</script>
</head>
<body>
{sections}<mutation-test-report-app title-postfix="hotmut">This report needs a browser with JavaScript.</mutation-test-report-app>
<script type="application/json" id="report">{data}</script>
<script>
const app = document.querySelector('mutation-test-report-app');
app.report = JSON.parse(document.getElementById('report').textContent);
const applyTheme = () => {{
  document.body.style.backgroundColor = app.themeBackgroundColor;
  document.getElementById('sections')?.classList.toggle('dark', app.theme === 'dark');
}};
app.addEventListener('theme-changed', applyTheme);
applyTheme();
</script>
</body>
</html>
"#
    );
    context.write_report(&context.options.html_reporter.file_name, "HTML", page.as_bytes())
}
