//! What an audit says beside the gates.

/// One sentence that is shown beside the gates, and decides nothing.
pub struct AuditNote {
    pub text: String,
    /// It is about a known problem that ships, because the criteria or a VEX statement accept it.
    pub is_of_waiver: bool,
}

impl From<String> for AuditNote {
    fn from(text: String) -> Self {
        Self { text, is_of_waiver: false }
    }
}
