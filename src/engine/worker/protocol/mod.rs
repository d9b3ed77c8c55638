//! The data that the engine and its workers exchange. `js/generated/protocol.ts` is generated from it.

mod limits;
mod replies;
mod requests;
mod setup;

pub use {limits::*, replies::*, requests::*, setup::*};
