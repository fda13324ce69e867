//! Speech carries only within a room, where bystanders overhear what is public.

use std::time::Duration;

use folkmoot_runtime::Performative::Inform;
use folkmoot_runtime::{Agent, Config, Message, NameTaken, Speech, System, Template};

fn listener() -> Agent {
    Agent::new(())
        .on(Inform, |me, news| me.print(format!("was told: {}", news.text())))
        .on_overheard(Template::any(), |me, news| me.print(format!("overheard: {}", news.text())))
}

fn main() -> Result<(), NameTaken> {
    let tell_ben = |text: &str| Message::new(Inform).to("ben").with_content(text);
    let ada = Agent::new(())
        .on_start(move |me| {
            let heard = me.say(Speech::Public, tell_ben("the tea is ready")).expect("ben exists");
            me.print(format!("reached {} from the kitchen", heard.reached.len()));
        })
        .after(Duration::from_secs(60), move |me| {
            me.move_to("studio");
            me.say(Speech::Public, tell_ben("the tea is getting cold")).expect("ben exists");
            me.say(Speech::Private, tell_ben("there is cake too")).expect("ben exists");
        });

    let mut system = System::new(Config { virtual_time: true, ..Config::default() });
    for (name, room, agent) in
        [("ada", "kitchen", ada), ("ben", "studio", listener()), ("cleo", "studio", listener())]
    {
        system.spawn(name, agent)?;
        system.place(name, room);
    }
    system.run();
    Ok(())
}
