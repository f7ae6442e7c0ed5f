//! What a bot presses for each kind of link, in a made-up corridor.

use q3_abi::bot::{ActionFlags, AreaContents, MoveFlags, MoveResult, MoveResultFlags, MoveStyle};
use q3_base::Vec3;
use q3_botlib::movement::first_visible_position;
use q3_botlib::navigation::AreaNum;
use q3_botlib::navigation::TravelKind::{self, *};

use crate::bot::Bot;
use crate::corridor::{AREAS, Corridor, at, middle};

const EAST: Vec3 = Vec3::new(1.0, 0.0, 0.0);

/// A bot in the first of two rooms. Its link runs from x = 90 to x = 150.
fn crossing(kind: TravelKind) -> Bot {
    Bot::heading_for(2, &Corridor::crossed_by(kind))
}

#[test]
fn each_kind_of_link_has_its_own_presses() {
    for (kind, x, speed, actions) in [
        (Walk, 50.0, 400.0, ActionFlags::empty()),
        (Crouch, 50.0, 400.0, ActionFlags::CROUCH),
        (BarrierJump, 50.0, 240.0, ActionFlags::empty()),
        (BarrierJump, 85.0, 0.0, ActionFlags::JUMP),
        (Jump, 50.0, 400.0, ActionFlags::empty()),
        (Jump, 60.0, 400.0, ActionFlags::DELAYED_JUMP),
        (Jump, 80.0, 400.0, ActionFlags::JUMP),
        (Ladder, 50.0, 0.0, ActionFlags::MOVE_FORWARD),
        (WalkOffLedge, 50.0, 400.0, ActionFlags::empty()),
        (Swim, 50.0, 400.0, ActionFlags::empty()),
        (WaterJump, 50.0, 0.0, ActionFlags::MOVE_FORWARD),
        (Teleport, 80.0, 200.0, ActionFlags::empty()),
        (RocketJump, 50.0, 200.0, ActionFlags::empty()),
        (Grapple, 50.0, 160.0, ActionFlags::empty()),
        (JumpPad, 50.0, 400.0, ActionFlags::empty()),
    ] {
        let mut bot = crossing(kind);
        let (result, input) = bot.stand_at(at(x));
        assert_eq!((result.failure, result.travel_type), (0, kind as i32));
        assert_eq!((input.speed.round(), input.actions), (speed, actions), "{kind:?} at {x}");
        assert!(result.direction.normalized().dot(EAST) > 0.8, "{kind:?} at {x}");
        assert!(bot.movement.travel_used().into_iter().eq([kind]));
    }
}

#[test]
fn jump_is_released_before_it_is_pressed_again() {
    let mut bot = crossing(BarrierJump);
    let jumps = [(); 3].map(|()| bot.stand_at(at(85.0)).1.actions.contains(ActionFlags::JUMP));
    assert_eq!(jumps, [true, false, true]);
}

#[test]
fn a_bot_slows_down_at_its_goal_and_fails_in_solid() {
    let mut bot = crossing(Walk);
    assert_eq!([110.0, 149.0].map(|x| bot.stand_at(at(x)).1.speed.round()), [160.0, 0.0]);
    let (result, _) = bot.stand_at(at(500.0));
    assert_eq!((result.failure, result.reason), (1, MoveResult::IN_SOLID));
}

#[test]
fn a_ladder_holds_a_bot_that_is_off_the_ground() {
    let mut bot = Bot::heading_for(2, &Corridor::crossed_by(Ladder).with_ladder());
    let mut hang = |x: f32, y: f32| bot.fly_at(Vec3::new(x, y, 50.0), Vec3::ZERO).0.travel_type;
    assert_eq!([hang(90.0, 0.0), hang(99.0, 20.0), hang(99.0, 0.0)], [0, 0, Ladder as i32]);
}

#[test]
fn a_weapon_jump_waits_until_the_bot_looks_down() {
    for (kind, weapon) in [(RocketJump, 5), (BfgJump, 9)] {
        let mut bot = crossing(kind);
        let (result, input) = bot.stand_at(at(88.0));
        assert_eq!(
            (result.weapon, input.weapon, input.actions),
            (weapon, weapon, ActionFlags::empty())
        );
        assert_eq!(bot.fly_at(at(88.0).with_z(50.0), Vec3::ZERO).1.speed, 0.0);
        bot.body.view_angles = input.view_angles;
        assert_eq!(bot.stand_at(at(88.0)).1.actions, ActionFlags::JUMP | ActionFlags::ATTACK);
        assert_eq!(bot.fly_at(at(95.0).with_z(50.0), Vec3::UP * 300.0).1.speed, 400.0);
    }
}

#[test]
fn a_bot_that_a_pad_has_thrown_steers_for_the_landing() {
    let mut file = Corridor::crossed_by(JumpPad);
    file.0[AREAS][1][0] = AreaContents::JUMP_PAD.bits() as i32;
    let (result, input) = Bot::heading_for(2, &file).fly_at(at(110.0).with_z(80.0), EAST * 400.0);
    assert_eq!(result.travel_type, JumpPad as i32);
    assert!(input.direction.x < -0.99, "it is about to overshoot");
}

#[test]
fn a_bot_pushes_up_the_bank_while_its_feet_are_wet() {
    let mut bot = crossing(WaterJump);
    bot.level.water_level = Some(20.0);
    assert_eq!(bot.stand_at(at(90.0)).0.flags, MoveResultFlags::VIEW);
    assert!(bot.fly_at(at(95.0).with_z(30.0), Vec3::ZERO).1.direction.z > 30.0);
    assert_eq!(bot.fly_at(at(95.0).with_z(60.0), Vec3::ZERO).1.speed, 0.0);
}

#[test]
fn an_off_hand_hook_is_fired_when_aimed_and_released_on_arrival() {
    let mut bot = crossing(Grapple);
    bot.variables.set(b"offhandgrapple", b"1");
    bot.variables.set(b"cmd_grappleon", b"+hook");
    bot.body.view_angles = Vec3::new(0.0, 90.0, 0.0);
    bot.body.view_angles = bot.stand_at(at(88.0)).0.ideal_view_angles;
    assert_eq!(bot.actions.next_command(), None);
    bot.stand_at(at(88.0));
    assert_eq!(bot.actions.next_command().unwrap().1, "+hook");
    bot.body.flags |= MoveFlags::GRAPPLE_PULL;
    let commands = [100.0, 140.0, 140.0].map(|x| {
        bot.fly_at(at(x).with_z(50.0), Vec3::ZERO);
        bot.actions.next_command().map(|(_, text)| text)
    });
    assert_eq!(commands, [None, None, Some("grappleoff".into())]);
}

#[test]
fn a_spot_to_avoid_bars_the_way_in_but_not_the_way_out() {
    let mut bot = crossing(Walk);
    bot.state().avoid_spot(at(40.0), 30.0);
    let (result, _) = bot.stand_at(at(5.0));
    assert_eq!((result.failure, result.flags), (1, MoveResultFlags::BLOCKED_BY_AVOID_SPOT));
    assert_eq!(bot.stand_at(at(50.0)).0.failure, 0);
}

#[test]
fn a_link_that_keeps_being_picked_is_shunned_for_a_while() {
    let mut bot = crossing(Walk);
    let failures = [1, 2, 3, 4, 5, 6, 8].map(|turn| {
        // Just long enough for the bot to give the link up.
        bot.navigation.start_frame(5.5 * turn as f32);
        bot.stand_at(at(50.0)).0.failure
    });
    assert_eq!(failures, [0, 0, 0, 0, 0, 1, 0]);
}

#[test]
fn a_bot_looks_along_its_route_but_not_through_a_teleporter() {
    for (kind, range, x) in [(Walk, 60.0, 110.0), (Walk, 300.0, 150.0), (Teleport, 300.0, 90.0)] {
        let mut bot = crossing(kind);
        assert_eq!(bot.view_target(range), None);
        bot.stand_at(at(50.0));
        assert_eq!(bot.view_target(range).map(|target| target.x.round()), Some(x));
    }
}

#[test]
fn an_enemy_is_expected_at_the_start_of_its_link() {
    let Bot { mut navigation, level, goal, allowed, .. } = crossing(Walk);
    let mut expected = |room: i32| {
        first_visible_position(
            &mut navigation,
            &level,
            middle(room),
            AreaNum::new(room),
            &goal,
            allowed,
        )
    };
    assert_eq!([expected(1), expected(2)], [Some(at(90.0)), None]);
}

#[test]
fn a_roaming_bot_stays_out_of_lava_and_off_walls() {
    let mut file = Corridor::new(3, &[]);
    file.0[AREAS][2][0] = AreaContents::LAVA.bits() as i32;
    let mut bot = Bot::heading_for(1, &file);
    let (moved, input) = bot.roam(at(10.0), EAST, MoveStyle::WALK);
    assert_eq!((moved, input.direction, input.speed), (true, EAST, 400.0));
    assert!(!bot.roam(at(90.0), EAST, MoveStyle::WALK).0);
    assert!(!bot.roam(at(295.0), EAST, MoveStyle::WALK).0);
}
