//! All that stays the same for every tree and attempt of one run.

use super::footings::Footings;
use super::home::Home;
use super::needs::Needs;
use super::recorder::Recorder;
use super::settings::Settings;
use super::site::Site;
use super::subject::Subject;
use super::vintage::Vintages;
use crate::language::Language;
use crate::request::{Halt, Progress};
use crate::sandbox::{Companion, Image, NamedBy, Sandbox};

pub struct Lab<'a> {
    pub subject: &'a Subject,
    pub settings: &'a Settings,
    pub needs: &'a Needs,
    pub languages: &'a [&'static dyn Language],
    pub image: Image,
    pub services: Vec<Companion>,
    pub sandbox: Sandbox,
    pub home: &'a Home,
    pub vintages: Vintages,
    pub footings: Footings,
    pub recorder: Recorder<'a>,
    pub progress: &'a dyn Progress,
}

impl<'a> Lab<'a> {
    pub async fn open(site: &'a Site<'a>, subject: &'a Subject, needs: &'a Needs, image: Image) -> Result<Self, Halt> {
        let named_by = if subject.request.stranger { NamedBy::Stranger } else { subject.request.configured_by() };
        let mut services = Vec::new();
        for (name, service) in &subject.settings.config.services {
            let image =
                site.engine().await?.image(&service.image.0, named_by, &|text| site.progress.detail(text)).await?;
            services.push(Companion { name: name.clone(), service: service.clone(), image });
        }
        Ok(Self {
            services,
            subject,
            settings: &subject.settings,
            needs,
            languages: &needs.languages,
            sandbox: Sandbox::open(site.engine().await?.clone(), &image.id).await?,
            image,
            home: &site.home,
            vintages: Vintages::default(),
            footings: Footings::default(),
            recorder: Recorder::new(&site.draft),
            progress: site.progress,
        })
    }
}
