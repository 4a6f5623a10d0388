//! From a [`Subject`], which is a tree and its settings, to a [`Bench`], which runs steps in a fresh sandbox.
//!
//! A [`Lab`] stands between them. It holds the image, and makes a bench for the subject's tree or for any other.

mod anchors;
mod bake;
mod bench;
mod checkout;
mod dating;
mod delta;
mod description;
mod diagnosis;
mod environment;
mod failed_setups;
mod footings;
mod gates;
mod granted;
mod home;
mod image;
mod lab;
mod needs;
mod official;
mod other_trees;
mod recorder;
mod seeds;
mod settings;
mod setup;
mod shelf;
mod site;
mod subject;
mod vintage;

pub use bake::Bake;
pub use bench::{Bench, Executed, plain_output};
pub use checkout::{Checkout, Configured, Contents, admit, project_folder};
pub use dating::{commit_day, takes_date, tested_bench};
pub use description::Description;
pub use diagnosis::obstructed;
pub use environment::{Environment, meets};
pub use gates::{Gates, record_traffic};
pub use home::Home;
pub use image::{Provenance, obtain_image, planned_image};
pub use lab::Lab;
pub use needs::Needs;
pub use official::Upgrade;
pub use other_trees::Versions;
pub use recorder::differences;
pub use seeds::seed_note;
pub use settings::Settings;
pub use setup::planned_setup;
pub use site::Site;
pub use subject::Subject;
pub use vintage::{Vintage, today};
