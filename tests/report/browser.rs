//! Headless Chromium, driven over WebDriver on loopback.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::Report;

// WebDriver's codes for keys.
pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";
pub const END: &str = "\u{e010}";
pub const LEFT: &str = "\u{e012}";
pub const RIGHT: &str = "\u{e014}";
pub const DOWN: &str = "\u{e015}";

/// When dropped, it fails the test if the page has logged an error or tried to load anything.
pub struct Browser {
    driver: Child,
    /// The address of the session.
    url: String,
}

impl Browser {
    pub fn showing(report: &Report) -> Self {
        let mut command = Command::new("chromedriver");
        let driver = command.arg("--port=0").stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut browser = Self { driver: driver.expect("chromedriver is on the PATH"), url: String::new() };
        let mut lines = BufReader::new(browser.driver.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")));
        browser.url = format!("http://127.0.0.1:{}/session", port.expect("chromedriver starts"));
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--window-size=1360,1000",
        ];
        // Chromium cannot start its sandbox as root.
        #[cfg(unix)]
        flags.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let wishes = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}});
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": wishes}}));
        browser.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.post("/url", json!({"url": format!("file://{}", report.path().display())}));
        browser
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let request = minreq::post(format!("{}{path}", self.url)).with_body(body.to_string());
        let response = request.with_timeout(120).send().unwrap();
        let mut answer: Value = serde_json::from_slice(response.as_bytes()).unwrap();
        assert_eq!(response.status_code, 200, "{path} {body}: {}", answer["value"]["message"]);
        answer["value"].take()
    }

    /// The value of an expression, once the page has drawn what is due.
    pub fn evaluate(&self, expression: &str) -> Value {
        let script = format!("requestAnimationFrame(() => setTimeout(() => arguments[0]({expression})))");
        self.post("/execute/async", json!({"script": script, "args": []}))
    }

    pub fn texts(&self, selector: &str) -> Vec<String> {
        let texts = format!("[...document.querySelectorAll({})].map((e) => e.textContent)", json!(selector));
        serde_json::from_value(self.evaluate(&texts)).unwrap()
    }

    pub fn text(&self, selector: &str) -> String {
        self.texts(selector).concat()
    }

    /// Clicks the first element of a kind that has this text.
    pub fn click(&self, tag: &str, text: &str) {
        self.click_at("xpath", &format!("//*[local-name()='{tag}'][contains(., '{text}')]"));
    }

    pub fn click_on(&self, selector: &str) {
        self.click_at("css selector", selector);
    }

    fn click_at(&self, using: &str, value: &str) {
        let found = self.post("/element", json!({"using": using, "value": value}));
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{element}/click"), json!({}));
    }

    pub fn press(&self, keys: &str) {
        let strokes =
            keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let keyboard = json!({"type": "key", "id": "keys", "actions": strokes.collect::<Vec<_>>()});
        self.post("/actions", json!({"actions": [keyboard]}));
    }

    /// Sets whether the system asks for `light` or `dark`.
    pub fn prefer(&self, scheme: &str) {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.post("/goog/cdp/execute", json!({"cmd": "Emulation.setEmulatedMedia", "params": features}));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let log = (!std::thread::panicking()).then(|| self.post("/se/log", json!({"type": "browser"})));
        let _ = minreq::delete(&self.url).with_timeout(30).send();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
        assert!(log.as_ref().is_none_or(|log| *log == json!([])), "the page logged {log:?}");
    }
}
