//! How a web application in Python is started.

use crate::config::{Serve, quote};
use crate::language::Files;

const PORT: u16 = 8000;
const MOST_FILES: usize = 40;

pub fn detect(files: &dyn Files) -> Option<Serve> {
    let is_near_top =
        |path: &&String| path.matches('/').count() <= 2 && !pattern!(r"test|example|docs?/").is_match(path);
    let paths = || files.paths().iter().filter(is_near_top);
    if let Some(manage) = paths().find(|path| path.rsplit('/').next() == Some("manage.py")) {
        let run = format!("python3 {}", quote(manage));
        return Serve::detected(&format!("{run} migrate --noinput && {run} runserver --noreload {{port}}"), PORT);
    }
    let usual =
        paths().filter(|path| pattern!(r"^(?:\w+/)*(?:app|main|server|api|wsgi|asgi|__init__)\.py$").is_match(path));
    usual.take(MOST_FILES).find_map(|path| {
        let text = files.read(path)?;
        let made =
            pattern!(r"(?m)^(?:(\w+)(?:: \w+)? = (?:\w+\.)?(Flask|FastAPI)\(|def create_app\((?s:.*)= (Flask)\()")
                .captures(&text)?;
        let module =
            path.trim_start_matches("src/").trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".");
        let target = made.get(1).map_or(module.clone(), |name| format!("{module}:{}", name.as_str()));
        match made.get(2).or(made.get(3))?.as_str() {
            "Flask" => Serve::detected(&format!("FLASK_APP={target} python3 -m flask run --port {{port}}"), PORT),
            _ => Serve::detected(&format!("python3 -m uvicorn {target} --port {{port}}"), PORT),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::MemoryFiles;

    #[test]
    fn an_application_is_found_and_a_frameworks_example_is_not() {
        let line = |path, text| detect(&MemoryFiles::new(&[(path, text)])).map(|serve| serve.command);
        let django = "python3 site/manage.py migrate --noinput && python3 site/manage.py runserver --noreload 8000";
        assert_eq!(line("site/manage.py", "").unwrap(), django);
        assert_eq!(
            line("src/blog/main.py", "api = FastAPI()\n").unwrap(),
            "python3 -m uvicorn blog.main:api --port 8000"
        );
        let factory = "def create_app():\n    app = Flask(__name__)\n";
        assert_eq!(line("blog/__init__.py", factory).unwrap(), "FLASK_APP=blog python3 -m flask run --port 8000");
        assert_eq!(line("examples/app.py", "app = Flask(__name__)\n"), None);
    }
}
