//! The planner on machines that we lack, and its rarer plans at work.

mod planner;
mod threads;
