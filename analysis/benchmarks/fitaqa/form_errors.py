"""FitAQA's 38 form errors in their 6 dimensions (Zheng et al., 2026), in the card's order and spelling."""

TAXONOMY = {
    "Alignment": (
        "Excessive Ankle Eversion",
        "Insufficient Ankle Dorsiflexion",
        "Insufficient Knee Flexion",
        "Excessive Knee Flexion",
        "Excessive Hip Internal Rotation",
        "Excessive Hip External Rotation",
        "Excessive Hip Abduction",
        "Excessive Hip Adduction",
        "Insufficient Hip Flexion",
        "Excessive Hip Flexion",
        "Insufficient Shoulder External Rotation",
        "Insufficient Shoulder Internal Rotation",
        "Insufficient Shoulder Flexion",
        "Excessive Shoulder Abduction",
        "Excessive Scapular Elevation",
        "Insufficient Scapular Protraction",
        "Excessive Elbow Flexion",
        "Excessive Lumbar Flexion",
        "Excessive Lumbar Extension",
        "Excessive Thoracic Flexion",
        "Excessive Cervical Flexion",
        "Excessive Cervical Extension",
        "Forward Head Posture",
        "Incorrect Movement Trajectory",
        "Incorrect Support Placement",
    ),
    "Symmetry": (
        "Load Distribution Asymmetry",
        "Range-of-Motion Asymmetry",
    ),
    "Stability": (
        "Trunk Instability",
        "Support Instability",
    ),
    "Coordination": ("Movement Incoordination",),
    "Tempo": (
        "Loss of Eccentric Tempo Control",
        "Momentum-Driven Execution",
        "Low Movement Cadence",
    ),
    "Completeness": (
        "Insufficient Range of Motion",
        "Missing Movement Phase",
        "Insufficient Movement Duration",
        "Extraneous Movement",
        "Exercise Mismatch",
    ),
}
DIMENSION_OF = {error: dimension for dimension, errors in TAXONOMY.items() for error in errors}
