//! The one message type, with the parameters of FIPA SC00061 and a topic.

use std::borrow::Cow;
use std::fmt;

use smallvec::SmallVec;

use crate::{AgentId, Content, Date, Force, Performative, Text};

/// A FIPA ACL message. It is one pointer to one allocation, so it is cheap to build and to move.
#[derive(Clone, Debug, PartialEq)]
pub struct Message(Box<Common>);

#[derive(Clone, Debug, PartialEq)]
struct Common {
    performative: Performative,
    force: Option<Force>,
    sender: Option<AgentId>,
    receivers: SmallVec<[AgentId; 1]>,
    content: Content,
    topic: Option<Text>,
    conversation_id: Option<Text>,
    reply_with: Option<Text>,
    in_reply_to: Option<Text>,
    reply_by: Option<Date>,
    rare: Option<Box<Rare>>,
}

/// Parameters that most messages lack.
#[derive(Clone, Debug, Default, PartialEq)]
struct Rare {
    reply_to: Vec<AgentId>,
    language: Option<Text>,
    encoding: Option<Text>,
    ontology: Option<Text>,
    protocol: Option<Text>,
    parameters: Vec<(Text, Text)>,
}

macro_rules! text_parameters {
    (common: $($name:ident $with:ident),*; rare: $($rare:ident $with_rare:ident),*) => {
        $(
            #[inline]
            pub fn $name(&self) -> Option<&Text> {
                self.0.$name.as_ref()
            }

            #[inline]
            pub fn $with(mut self, value: impl Into<Text>) -> Self {
                self.0.$name = Some(value.into());
                self
            }
        )*
        $(
            #[inline]
            pub fn $rare(&self) -> Option<&Text> {
                self.0.rare.as_ref()?.$rare.as_ref()
            }

            pub fn $with_rare(mut self, value: impl Into<Text>) -> Self {
                self.rare().$rare = Some(value.into());
                self
            }
        )*
    };
}

impl Message {
    /// The sender of a platform's own messages, as in FIPA.
    pub const PLATFORM: &str = "ams";
    /// The user-defined parameter by which a platform's `failure` names the agent that it could not reach.
    pub const UNDELIVERED_TO: &str = "undelivered-to";
    /// With it, for a message that the network has lost: its performative and its content.
    pub const UNDELIVERED_ACT: &str = "undelivered-act";
    pub const UNDELIVERED_CONTENT: &str = "undelivered-content";
    /// The user-defined parameter by which a broker marks the last answer that it relays.
    pub const LAST: &str = "last";
    /// The user-defined parameter by which a broker names the author of an answer that it relays.
    pub const ANSWERED_BY: &str = "answered-by";

    #[inline]
    pub fn new(performative: Performative) -> Self {
        Self(Box::new(Common {
            performative,
            force: None,
            sender: None,
            receivers: SmallVec::new(),
            content: Content::Empty,
            topic: None,
            conversation_id: None,
            reply_with: None,
            in_reply_to: None,
            reply_by: None,
            rare: None,
        }))
    }

    /// A KQML message. FIPA's conversation rules do not apply to it.
    #[inline]
    pub fn kqml(force: Force) -> Self {
        let mut message = Self::new(force.performative());
        message.0.force = Some(force);
        message
    }

    #[inline]
    pub fn performative(&self) -> Performative {
        self.0.performative
    }

    #[inline]
    pub fn is_kqml(&self) -> bool {
        self.0.force.is_some()
    }

    /// The KQML performative: the one given, or else the equivalent of the FIPA act.
    #[inline]
    pub fn force(&self) -> Force {
        self.0.force.clone().unwrap_or_else(|| self.0.performative.into())
    }

    /// The performative as its sender named it: KQML's, or else FIPA's.
    pub fn act_name(&self) -> &str {
        self.0.force.as_ref().map_or(self.0.performative.name(), Force::name)
    }

    /// Makes this a KQML message, with the FIPA act that carries `force`.
    #[inline]
    pub fn with_force(mut self, force: Force) -> Self {
        self.0.performative = force.performative();
        self.0.force = Some(force);
        self
    }

    #[inline]
    pub fn sender(&self) -> Option<&AgentId> {
        self.0.sender.as_ref()
    }

    /// The sender's name; empty if there is no sender. The runtime names one in all that it delivers.
    #[inline]
    pub fn sender_name(&self) -> &str {
        self.sender().map_or("", |sender| &sender.name)
    }

    #[inline]
    pub fn with_sender(mut self, sender: impl Into<AgentId>) -> Self {
        self.0.sender = Some(sender.into());
        self
    }

    #[inline]
    pub fn receivers(&self) -> &[AgentId] {
        &self.0.receivers
    }

    /// Adds a receiver.
    #[inline]
    pub fn to(mut self, receiver: impl Into<AgentId>) -> Self {
        self.0.receivers.push(receiver.into());
        self
    }

    /// Adds several receivers.
    pub fn to_each(mut self, receivers: impl IntoIterator<Item: Into<AgentId>>) -> Self {
        self.0.receivers.extend(receivers.into_iter().map(Into::into));
        self
    }

    /// Makes this a new KQML message, with the same content and nothing else, in the same allocation.
    #[inline]
    pub fn readdress(&mut self, force: Force) {
        let Common {
            performative,
            force: own,
            sender,
            receivers,
            content: _,
            topic,
            conversation_id,
            reply_with,
            in_reply_to,
            reply_by,
            rare,
        } = &mut *self.0;
        *performative = force.performative();
        *own = Some(force);
        receivers.clear();
        (*sender, *topic, *conversation_id, *reply_with, *in_reply_to, *reply_by, *rare) = Default::default();
    }

    /// Removes the receivers, and returns them.
    pub fn take_receivers(&mut self) -> SmallVec<[AgentId; 1]> {
        std::mem::take(&mut self.0.receivers)
    }

    #[inline]
    pub fn content(&self) -> &Content {
        &self.0.content
    }

    #[inline]
    pub fn content_mut(&mut self) -> &mut Content {
        &mut self.0.content
    }

    /// The content as text.
    pub fn text(&self) -> Cow<'_, str> {
        self.0.content.text()
    }

    #[inline]
    pub fn with_content(mut self, content: impl Into<Content>) -> Self {
        self.0.content = content.into();
        self
    }

    text_parameters! {
        common: topic with_topic, conversation_id with_conversation_id,
            reply_with with_reply_with, in_reply_to with_in_reply_to;
        rare: language with_language, encoding with_encoding, ontology with_ontology, protocol with_protocol
    }

    #[inline]
    pub fn reply_by(&self) -> Option<Date> {
        self.0.reply_by
    }

    pub fn with_reply_by(mut self, deadline: Date) -> Self {
        self.0.reply_by = Some(deadline);
        self
    }

    #[inline]
    pub fn reply_to(&self) -> &[AgentId] {
        self.0.rare.as_ref().map_or(&[], |rare| &rare.reply_to)
    }

    /// Adds an agent that gets the replies in the sender's place.
    pub fn with_reply_to(mut self, agent: impl Into<AgentId>) -> Self {
        self.rare().reply_to.push(agent.into());
        self
    }

    /// The user-defined parameters, without their `X-` prefix.
    pub fn parameters(&self) -> &[(Text, Text)] {
        self.0.rare.as_ref().map_or(&[], |rare| &rare.parameters)
    }

    /// A user-defined parameter. Keys ignore letter case.
    pub fn parameter(&self, key: &str) -> Option<&Text> {
        self.parameters().iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }

    /// Sets a user-defined parameter.
    pub fn with_parameter(mut self, key: impl Into<Text>, value: impl Into<Text>) -> Self {
        let key = key.into();
        let parameters = &mut self.rare().parameters;
        parameters.retain(|(name, _)| !name.eq_ignore_ascii_case(&key));
        parameters.push((key, value.into()));
        self
    }

    /// Starts a reply: to `reply-to` or else the sender, in the same conversation, protocol, language,
    /// ontology and topic, quoting `reply-with`. The reply to a KQML message is a KQML message.
    pub fn reply(&self, performative: Performative) -> Self {
        let mut reply = Self::new(performative);
        if self.is_kqml() {
            let informs = matches!(performative, Performative::InformIf | Performative::InformRef);
            reply = reply.with_force(if informs { Force::Tell } else { performative.into() });
        }
        match self.reply_to() {
            [] => {
                if let Some(sender) = self.sender() {
                    reply.0.receivers.push(sender.clone());
                }
            }
            agents => reply.0.receivers = agents.into(),
        }
        reply.0.topic = self.0.topic.clone();
        reply.0.conversation_id = self.0.conversation_id.clone();
        reply.0.in_reply_to = self.0.reply_with.clone();
        if self.protocol().or(self.language()).or(self.ontology()).is_some() {
            let rare = reply.rare();
            rare.protocol = self.protocol().cloned();
            rare.language = self.language().cloned();
            rare.ontology = self.ontology().cloned();
        }
        reply
    }

    /// If this is a platform's report of a message that it could not deliver, the agent that was not reached.
    #[inline]
    pub fn undelivered_to(&self) -> Option<&Text> {
        let is_report = self.performative() == Performative::Failure && self.sender_name() == Self::PLATFORM;
        if is_report { self.parameter(Self::UNDELIVERED_TO) } else { None }
    }

    /// If this is a platform's report of a message that the network has lost, its performative and its content.
    pub fn undelivered(&self) -> Option<(&Text, &Text)> {
        self.undelivered_to()?;
        self.parameter(Self::UNDELIVERED_ACT).zip(self.parameter(Self::UNDELIVERED_CONTENT))
    }

    fn rare(&mut self) -> &mut Rare {
        self.0.rare.get_or_insert_default()
    }
}

impl From<Performative> for Message {
    fn from(performative: Performative) -> Self {
        Self::new(performative)
    }
}

/// Shows the FIPA string encoding.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&crate::fipa::encode(self))
    }
}
