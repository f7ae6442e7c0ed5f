//! What bots know about weapons, and which one they choose.
//!
//! `weapons.c` describes each weapon and the projectile that it fires, in any order:
//!
//! ```text
//! projectileinfo { name "rocket"  damage 100  radius 120 }
//! weaponinfo { name "Rocket Launcher"  number 5  projectile "rocket"  speed 900 }
//! ```

use std::collections::BTreeMap;
use std::rc::Rc;

use bytemuck::Zeroable;
use q3_abi::bot::{Inventory, ProjectileInfo, WeaponInfo};
use q3_base::text::{Escaped, to_c_array, until_nul};

use crate::script::{Loader, Reader, Result, ScriptError, Word};
use crate::weights::{Preferences, WeightFile};

/// A user command has one byte for the weapon. Each weapon needs one projectile at most.
const MAX_WEAPONS: usize = 256;

/// The game's weapons, by number.
#[derive(Debug, Default)]
pub struct Weapons(BTreeMap<i32, WeaponInfo>);

impl Weapons {
    /// Reads the list of weapons.
    pub fn load(loader: Loader<'_>, file: &[u8]) -> Result<Self> {
        let script = loader.bot_file(file)?;
        let (mut weapons, mut projectiles) = (BTreeMap::new(), Vec::new());
        script.reader().all(|reader| {
            match reader.next()? {
                Word::Name(b"weaponinfo") => {
                    let weapon = weapon(reader)?;
                    weapons.insert(weapon.number, weapon);
                }
                Word::Name(b"projectileinfo") => projectiles.push(projectile(reader)?),
                other => return Err(reader.unexpected(other, "weaponinfo or projectileinfo")),
            }
            if weapons.len().max(projectiles.len()) > MAX_WEAPONS {
                return Err(reader.error(format_args!("more than {MAX_WEAPONS} definitions")));
            }
            Ok(())
        })?;
        for weapon in weapons.values_mut() {
            let fired = projectiles.iter().find(|known| known.name == weapon.projectile_name);
            weapon.projectile = *fired.ok_or_else(|| {
                let name = Escaped(until_nul(&weapon.name));
                ScriptError::in_file(
                    script.path(),
                    format_args!("{name} fires no known projectile"),
                )
            })?;
        }
        Ok(Self(weapons))
    }

    /// The weapon with this number.
    pub fn get(&self, number: i32) -> Option<&WeaponInfo> {
        self.0.get(&number)
    }

    /// Ties a bot's weights to the weapons that they name.
    pub fn preferences(&self, file: Rc<WeightFile>) -> Preferences {
        Preferences::new(file, self.0.values().map(|weapon| until_nul(&weapon.name)))
    }

    /// The number of the weapon that weighs most, the lowest if several do, or 0 if none is wanted.
    pub fn best(&self, preferences: &Preferences, inventory: &Inventory) -> i32 {
        let weighed = (self.0.keys().enumerate()).filter_map(|(index, &number)| {
            Some((number, preferences.weight(index, inventory, None)?))
        });
        weighed.fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best }).0
    }
}

fn weapon(reader: &mut Reader<'_>) -> Result<WeaponInfo> {
    let mut weapon = WeaponInfo { valid: 1, ..WeaponInfo::zeroed() };
    reader.block(|reader| {
        match reader.name()? {
            b"number" => weapon.number = reader.int()?,
            b"name" => weapon.name = to_c_array(reader.string()?),
            b"model" => weapon.model = to_c_array(reader.string()?),
            b"level" => weapon.level = reader.int()?,
            b"weaponindex" => weapon.inventory_slot = reader.int()?,
            b"flags" => weapon.flags = reader.int()?,
            b"projectile" => weapon.projectile_name = to_c_array(reader.string()?),
            b"numprojectiles" => weapon.projectile_count = reader.int()?,
            b"hspread" => weapon.horizontal_spread = reader.float()?,
            b"vspread" => weapon.vertical_spread = reader.float()?,
            b"speed" => weapon.speed = reader.float()?,
            b"acceleration" => weapon.acceleration = reader.float()?,
            b"recoil" => weapon.recoil = reader.vector()?,
            b"offset" => weapon.offset = reader.vector()?,
            b"angleoffset" => weapon.angle_offset = reader.vector()?,
            b"extrazvelocity" => weapon.extra_upward_speed = reader.float()?,
            b"ammoamount" => weapon.ammo_per_shot = reader.int()?,
            b"ammoindex" => weapon.ammo_slot = reader.int()?,
            b"activate" => weapon.raise_time = reader.float()?,
            b"reload" => weapon.reload_time = reader.float()?,
            b"spinup" => weapon.spin_up_time = reader.float()?,
            b"spindown" => weapon.spin_down_time = reader.float()?,
            other => return Err(reader.unexpected(Word::Name(other), "a field of a weapon")),
        }
        Ok(())
    })?;
    if weapon.name[0] == 0 || !(0..MAX_WEAPONS as i32).contains(&weapon.number) {
        let problem = format_args!("a weapon needs a name, and a number below {MAX_WEAPONS}");
        return Err(reader.error(problem));
    }
    Ok(weapon)
}

fn projectile(reader: &mut Reader<'_>) -> Result<ProjectileInfo> {
    let mut projectile = ProjectileInfo::zeroed();
    reader.block(|reader| {
        match reader.name()? {
            b"name" => projectile.name = to_c_array(reader.string()?),
            b"model" => projectile.model = to_c_array(reader.string()?),
            b"flags" => projectile.flags = reader.int()?,
            b"gravity" => projectile.gravity = reader.float()?,
            b"damage" => projectile.damage = reader.int()?,
            b"radius" => projectile.radius = reader.float()?,
            b"visdamage" => projectile.damage_in_sight = reader.int()?,
            b"damagetype" => projectile.damage_kinds = reader.int()?,
            b"healthinc" => projectile.healing = reader.int()?,
            b"push" => projectile.push = reader.float()?,
            b"detonation" => projectile.fuse_time = reader.float()?,
            b"bounce" => projectile.bounce = reader.float()?,
            b"bouncefric" => projectile.bounce_friction = reader.float()?,
            b"bouncestop" => projectile.bounce_stop = reader.float()?,
            other => return Err(reader.unexpected(Word::Name(other), "a field of a projectile")),
        }
        Ok(())
    })?;
    Ok(projectile)
}
