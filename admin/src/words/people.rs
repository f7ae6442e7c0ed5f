//! `admin seen` and `admin forget`.

use std::collections::BTreeSet;
use std::net::IpAddr;

use q3_server::address::parse_network;

use super::Call;
use crate::event::Action;
use crate::seen::Record;
use crate::settings::SV_ADMIN_SEEN_DAYS;
use crate::text::plain;
use crate::{Cause, Refusal};

const MAX_SHOWN: usize = 50;

/// What was asked for, and all that is kept of the addresses that it leads to.
fn look_up(
    call: &mut Call<'_, '_>,
    fits: fn(&str, &str) -> bool,
) -> Result<(String, Vec<Record>), Refusal> {
    let wanted = plain(&call.rest()).to_lowercase();
    if wanted.trim().is_empty() {
        return Err(Cause::Invalid.because("Give a name or an address."));
    }
    let records = call.admin.seen.records(call.desk.env, &mut call.admin.scribe);
    let (mut records, network) =
        (records.map_err(|it| Cause::Failed.because(it))?, parse_network(wanted.as_bytes()));
    let is_meant = |record: &&Record| match network {
        Some(network) => network.contains(&record.address),
        None => fits(&record.name.to_lowercase(), &wanted),
    };
    let addresses: BTreeSet<IpAddr> =
        records.iter().filter(is_meant).map(|it| it.address).collect();
    records.retain(|record| addresses.contains(&record.address));
    Ok((wanted, records))
}

pub fn seen(call: &mut Call<'_, '_>) -> Result<(), Refusal> {
    let days = call.desk.env.cvars.get(SV_ADMIN_SEEN_DAYS);
    if days == 0 {
        return Err(
            Cause::Missing.because("Nothing is kept about visitors, since sv_adminSeenDays is 0.")
        );
    }
    let (wanted, records) = look_up(call, |name, part| name.contains(part))?;
    if records.is_empty() {
        call.desk
            .reply(format_args!("Nobody like \"{wanted}\" has been seen in the last {days} days."));
    }
    for Record { name, address, first, last, visits, .. } in records.iter().take(MAX_SHOWN) {
        let [first, last] = [first, last].map(|time| time.format("%F %R"));
        call.desk.reply(format_args!(
            "{address}  first {first}  last {last} UTC  visits {visits}  {name}"
        ));
    }
    if let Some(more @ 1..) = records.len().checked_sub(MAX_SHOWN) {
        call.desk.reply(format_args!("and {more} older ones"));
    }
    Ok(())
}

pub fn forget(call: &mut Call<'_, '_>) -> Result<(), Refusal> {
    // Erasing cannot be taken back, so a name must be whole.
    let (wanted, records) = look_up(call, |name, whole| name == whole)?;
    let addresses: Vec<_> = records.iter().map(|record| record.address).collect();
    let (admin, env) = (&mut *call.admin, &*call.desk.env);
    admin.seen.forget(&addresses, env).map_err(|cause| Cause::Failed.because(cause))?;
    let names = records.iter().map(|record| record.name.to_lowercase());
    let names = names.chain(addresses.iter().map(IpAddr::to_string)).chain([wanted]);
    admin.chronicle.forget(
        names.filter(|it| !it.is_empty()).collect(),
        env,
        &admin.hub,
        &mut admin.scribe,
    );
    admin.audit(env, Action::new(call.by, "forget", ""));
    call.desk.reply(format_args!(
        "Erased {} records of visits, and that person from events and match reports. Bans, mutes, demos and logs stay.",
        records.len()
    ));
    Ok(())
}
